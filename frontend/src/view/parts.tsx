import type { ComponentChildren } from "preact";

export const NOT_RUNNING = "The sandbox is not running. A cell, or Start, starts it.";
const KEPT_END = 14;

export function Empty({ children }: { children: ComponentChildren }) {
  return <div class="nbs-empty">{children}</div>;
}

export function Button(props: {
  children: ComponentChildren;
  onClick: () => unknown;
  kind?: "danger" | "primary";
  title?: string;
  disabled?: boolean;
}) {
  const { kind, ...rest } = props;
  return <button type="button" class={`nbs-button nbs-${kind ?? "plain"}`} {...rest} />;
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

export function Badge({ good, children }: { good: boolean; children: ComponentChildren }) {
  return <span class={`nbs-badge nbs-${good ? "on" : "bad"}`}>{children}</span>;
}

/** `columns` maps each title to the styles of its cells. */
export function Table(props: {
  columns: Record<string, string>;
  rows: ComponentChildren[][];
  empty: string;
}) {
  if (!props.rows.length) return <Empty>{props.empty}</Empty>;
  const styles = Object.values(props.columns).map((names) => names.replace(/\w+/g, "nbs-$&"));
  return (
    <table>
      <thead>
        <tr>
          {Object.keys(props.columns).map((title, index) => (
            <th class={styles[index]}>{title}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {props.rows.map((cells) => (
          <tr>
            {cells.map((cell, index) => (
              <td class={styles[index]}>{cell}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
