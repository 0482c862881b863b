/** What the person chooses for the notebook, and the protections that result. */
import { useState } from "preact/hooks";

import { CLICK } from "../protocol";
import type { Actions } from "./actions";
import { Button, Field } from "./parts";

type Props = { actions: Actions };

const MARKS = { on: ["✓", "in force"], off: ["!", "not in force"], note: ["i", "note"] };

export function Settings({ actions }: Props) {
  const { locked, problem, limits } = actions.box.settings;
  return (
    <>
      {(locked || problem) && <div class="nbs-note-line">{locked || problem}</div>}
      <div class="nbs-settings">
        {limits.map(({ name, title, value }) =>
          locked ? (
            <>
              <span>{title}</span>
              <span class="nbs-aside">{value}</span>
            </>
          ) : (
            <Typed key={name} {...{ actions, name, title, value }} verb="Set" />
          ),
        )}
        {!locked && <Access actions={actions} />}
      </div>
      <Remembered actions={actions} />
      <Protections actions={actions} />
    </>
  );
}

/** What may take a restart waits for the running cell, and so says that. */
export function changeSetting(
  actions: Actions,
  op: "choose" | "withdraw",
  name: string,
  value: string,
): Promise<boolean> {
  const { calls, settings } = actions.box;
  const isLive = name === "network" || settings.limits.some((each) => each.name === name);
  const doing = calls.length && !isLive ? "Changing it once the cell has ended" : "Changing it";
  return actions.act(doing, op, { name, value });
}

function Access({ actions }: Props) {
  return (
    <>
      <Typed actions={actions} name="network" title="Host" verb="Allow" hint="example.org" />
      <Project actions={actions} />
      <Packages actions={actions} />
      <Typed actions={actions} name="mounts" title="Also read" verb="Add" hint="A folder's path" />
    </>
  );
}

/** It shows `value`, the one in force, until something else is typed. */
function Typed(
  props: Props & { name: string; title: string; verb: string; value?: string; hint?: string },
) {
  const { actions, name, title, verb } = props;
  const [typed, setTyped] = useState<string | null>(null);
  const value = typed ?? props.value ?? "";
  const choose = async () => {
    if (await changeSetting(actions, "choose", name, value)) setTyped(null);
  };
  return (
    <>
      <span>{title}</span>
      <Field name={title} hint={props.hint ?? props.value} value={value} onInput={setTyped} />
      <Button aria-label={`${verb}: ${title}`} disabled={!value.trim()} onClick={choose}>
        {verb}
      </Button>
    </>
  );
}

function Project({ actions }: Props) {
  const { settings, project, hasProject } = actions.box;
  const [picked, pick] = useState("");
  const find = (wanted: string) => settings.folders.find((each) => each.value === wanted);
  const shown = find(picked) ?? find(settings.project) ?? settings.folders[0];
  const value = shown?.value;
  return (
    <>
      <span>Folder</span>
      {!value && <span class="nbs-aside">None can be given here.</span>}
      {value && (
        <>
          <select aria-label="Folder" value={value} onChange={(e) => pick(e.currentTarget.value)}>
            {settings.folders.map((each) => (
              <option value={each.value}>{each.label}</option>
            ))}
          </select>
          <Button
            aria-label="Use: Folder"
            means={value}
            title="Give the sandbox a private copy of this folder"
            onClick={() => changeSetting(actions, "choose", "project", value)}
          >
            Use
          </Button>
        </>
      )}
      <span class="nbs-caption nbs-dim">
        {/* The list is too narrow for a path. */}
        {picked && value !== settings.project && <div>To use: {shown?.label}</div>}
        In use: {hasProject ? project : "none"}
      </span>
    </>
  );
}

function Packages({ actions }: Props) {
  const { box, link, act } = actions;
  const click = link.state?.cells.find((each) => each.id === CLICK);
  return (
    <>
      <span>Packages</span>
      <span>The repository's</span>
      <Button
        aria-label="Use: Packages"
        title="Install the Python and the packages that the notebook's repository asks for"
        onClick={() => act("Installing", "choose", { name: "requirements", value: "" })}
      >
        Use
      </Button>
      <span class="nbs-caption nbs-dim">
        {box.building || (box.live && `In use: ${box.environment || "the default Python"}`)}
        {click?.offers.map(({ key, label }) => (
          <Button key={key} onClick={() => act("Installing", "take_offer", { cell: CLICK, key })}>
            {label}
          </Button>
        ))}
      </span>
    </>
  );
}

function Remembered({ actions }: Props) {
  const { chosen } = actions.box.settings;
  if (!chosen.length) return null;
  return (
    <>
      <h3>Remembered for this notebook</h3>
      <ul class="nbs-list">
        {chosen.map(({ name, value, label, note }) => (
          <li key={`${name} ${value}`} class="nbs-tall">
            <div class="nbs-place">
              {label}
              <div class="nbs-warning">{note}</div>
            </div>
            <Button
              aria-label={`Withdraw ${label}`}
              means={JSON.stringify(chosen)}
              onClick={() => changeSetting(actions, "withdraw", name, value)}
            >
              Withdraw
            </Button>
          </li>
        ))}
      </ul>
    </>
  );
}

function Protections({ actions: { box } }: Props) {
  return (
    <>
      <h3>Protections</h3>
      {box.live ? (
        <div class="nbs-grid">
          {box.protections.map(({ kind, title, detail }) => (
            <div class="nbs-item">
              <span class={`nbs-mark nbs-${kind}`} role="img" aria-label={MARKS[kind][1]}>
                {MARKS[kind][0]}
              </span>
              <span>{title}</span>
              <span class="nbs-dim">{detail}</span>
            </div>
          ))}
        </div>
      ) : (
        <div class="nbs-text nbs-dim">They are listed once a cell, or Start, has started it.</div>
      )}
    </>
  );
}
