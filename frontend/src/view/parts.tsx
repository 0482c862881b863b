import { type ComponentChildren, Fragment } from "preact";

import { type Pressable, usePress } from "./press";

export const NOT_RUNNING = "The sandbox is not running. A cell, or Start, starts it.";
const KEPT_END = 14;

export function Empty({ children }: { children: ComponentChildren }) {
  return <div class="nbs-empty">{children}</div>;
}

/** One of a tab's several parts. A long one scrolls by itself, so that the next stays in reach. */
export function Section(props: { title: string; hidden?: boolean; children: ComponentChildren }) {
  return (
    <details class="nbs-section" aria-label={props.title} hidden={props.hidden} open>
      <summary>{props.title}</summary>
      <div>{props.children}</div>
    </details>
  );
}

interface ButtonProps extends Pressable {
  children: ComponentChildren;
  kind?: "danger" | "primary";
  /** In place of the usual look. */
  class?: string;
  title?: string;
  disabled?: boolean;
  "aria-label"?: string;
  "aria-pressed"?: boolean;
}

/** Every button that acts is one of these, so that the rule of `press.ts` holds for it. */
export function Button({ kind, onClick, means, instant, ...rest }: ButtonProps) {
  const press = usePress({ onClick, means, instant });
  return <button class={`nbs-button nbs-${kind ?? "plain"}`} {...press} {...rest} />;
}

/** Enter in it presses the button that follows it. */
export function Field(props: {
  name: string;
  hint?: string;
  value: string;
  onInput: (text: string) => void;
}) {
  return (
    <input
      type="text"
      aria-label={props.name}
      placeholder={props.hint ?? props.name}
      spellcheck={false}
      value={props.value}
      onInput={(event) => props.onInput(event.currentTarget.value)}
      onKeyDown={({ key, isComposing, currentTarget }) => {
        if (key === "Enter" && !isComposing) {
          (currentTarget.nextElementSibling as HTMLElement).click();
        }
      }}
    />
  );
}

/** A name that is too long loses its middle, since files often differ only at the end. */
export function Name({ text }: { text: string }) {
  const letters = [...text];
  return (
    <span class="nbs-name nbs-code" title={text}>
      <span>{letters.slice(0, -KEPT_END).join("")}</span>
      <span>{letters.slice(-KEPT_END).join("")}</span>
    </span>
  );
}

export function Badge({
  tone,
  children,
}: {
  tone: "on" | "bad" | "dim";
  children: ComponentChildren;
}) {
  return <span class={`nbs-badge nbs-${tone}`}>{children}</span>;
}

/** `columns` has each title, with the styles of its cells. */
export function Table(props: {
  columns: Record<string, string> | [string, string][];
  rows: ComponentChildren[][];
  /** What stands under one of the rows, in the whole width. */
  below?: [row: number, content: ComponentChildren];
  empty: string;
}) {
  if (!props.rows.length) return <Empty>{props.empty}</Empty>;
  const columns = Array.isArray(props.columns) ? props.columns : Object.entries(props.columns);
  const styles = columns.map(([, names]) => names.replace(/\w+/g, "nbs-$&"));
  return (
    <table>
      <thead>
        <tr>
          {columns.map(([title], index) => (
            <th class={styles[index]}>{title}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {props.rows.map((cells, row) => (
          <Fragment key={row}>
            <tr>
              {cells.map((cell, index) => (
                <td class={styles[index]}>{cell}</td>
              ))}
            </tr>
            {props.below?.[0] === row && (
              <tr>
                <td class="nbs-below" colSpan={cells.length}>
                  {props.below[1]}
                </td>
              </tr>
            )}
          </Fragment>
        ))}
      </tbody>
    </table>
  );
}
