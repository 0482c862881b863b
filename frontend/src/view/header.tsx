import type { Actions } from "./actions";
import { counted, duration, size } from "./formats";
import { Button } from "./parts";

const STOPPABLE = [
  "download",
  "end_upload",
  "run",
  "save",
  "load",
  "start",
  "open_files",
  "resume",
  "choose",
  "withdraw",
  "take_offer",
];

export function Header({ actions }: { actions: Actions }) {
  const { box, link, act } = actions;
  const [oldest] = box.calls;
  const tasks = link.running(STOPPABLE);
  const stopHere = link.reports.find((each) => each.stop)?.stop;
  const canStop = Boolean(oldest || tasks.length || stopHere || box.building);
  const stop = () => {
    if (stopHere && !oldest && !tasks.length) return stopHere();
    const calls = box.calls.map((call) => call.number);
    return act("", "stop", { calls, tasks, build: Boolean(box.building) });
  };
  // No event tells that another program has started one.
  const lookForOthers = () => link.watch(true);
  const options = (attached: boolean) =>
    box.choices
      .filter((each) => each.attached === attached)
      .map(({ key, name }) => (
        <option key={key} value={key}>
          {name}
        </option>
      ));
  return (
    <div class="nbs-header">
      <div class="nbs-row">
        <select
          class="nbs-picker"
          aria-label="Sandbox"
          value={box.key}
          onChange={(event) => link.watch(true, event.currentTarget.value)}
          onPointerEnter={lookForOthers}
          onFocus={lookForOthers}
        >
          {options(false)}
          {options(true).length > 0 && <optgroup label="Other programs">{options(true)}</optgroup>}
        </select>
        <span class={`nbs-state nbs-${box.state}`}>{box.state}</span>
        <span class={`nbs-line nbs-dim ${oldest ? "nbs-code" : ""}`}>
          {oldest ? oldest.code : box.live && `on ${box.engine}`}
          {box.calls.length > 1 && ` and ${box.calls.length - 1} more`}
        </span>
      </div>
      <div class="nbs-row nbs-controls">
        <Button
          instant
          kind={canStop ? "danger" : undefined}
          disabled={!canStop}
          title="Stop the running code"
          onClick={stop}
        >
          Stop
        </Button>
        {box.attached ? (
          <span class="nbs-dim nbs-whose">
            {box.left ? box.reason || "No program runs it now." : "Another program runs it."}
          </span>
        ) : (
          <Controls actions={actions} />
        )}
      </div>
      {!box.left && <Meters actions={actions} />}
    </div>
  );
}

function Controls({ actions: { box, act } }: { actions: Actions }) {
  return (
    <>
      <Button
        disabled={!box.undoDepth || box.calls.length > 0}
        title={`Put variables, env and cwd back to before the last cell (${box.undo || "off"})`}
        means={box.undoTop}
        onClick={() => act("Undoing", "undo", { shown: box.undoTop })}
      >
        Undo
      </Button>
      {box.live ? (
        <Button
          key="restart"
          title="End every process"
          onClick={() => act("Restarting", "restart")}
        >
          Restart
        </Button>
      ) : (
        <Button key="start" title="Start the sandbox" onClick={() => act("Starting", "start")}>
          Start
        </Button>
      )}
      <Button title="Start afresh, with no files" onClick={() => act("Resetting", "reset")}>
        Reset
      </Button>
    </>
  );
}

function Meters({ actions: { box } }: { actions: Actions }) {
  const { limits, live } = box;
  const [oldest] = box.calls;
  const timeout = oldest?.limit ?? limits.timeout;
  const cpus = counted(limits.cpus, "core") + (box.cpusEnforced ? "" : ", not enforced");
  return (
    <div class="nbs-meters">
      <Meter
        name="Memory"
        value={live ? size(box.memory) : ""}
        limit={limits.memory ? size(limits.memory) : ""}
        share={limits.memory && box.memory / limits.memory}
      />
      <Meter
        name="CPU"
        value={live ? box.cores.toFixed(1) : ""}
        limit={limits.cpus ? cpus : ""}
        share={limits.cpus && box.cores / limits.cpus}
      />
      <Meter
        name="Time"
        value={oldest ? `${oldest.elapsed.toFixed(1)} s` : ""}
        limit={timeout ? duration(timeout) : ""}
        share={oldest && timeout ? oldest.elapsed / timeout : 0}
      />
    </div>
  );
}

function Meter(props: { name: string; value: string; limit: string; share: number }) {
  const { name, value, limit } = props;
  const percent = Math.round(Math.min(props.share, 1) * 100);
  return (
    <div class="nbs-meter" role="meter" aria-label={name} aria-valuenow={percent}>
      <div>
        <span class="nbs-dim">{name}</span>
        <span>
          <b>{value}</b>{" "}
          <span class="nbs-dim">{limit ? `${value ? "of" : "limit"} ${limit}` : "no limit"}</span>
        </span>
      </div>
      <div class="nbs-track">
        <div class={percent >= 85 ? "nbs-high" : ""} style={{ width: `${percent}%` }} />
      </div>
    </div>
  );
}
