import { useState } from "preact/hooks";

import { type Actions, useListing } from "./actions";
import { duration, timeOfDay } from "./formats";
import { Badge, Button, Table } from "./parts";

const TONES: Record<string, "on" | "dim"> = { ok: "on", undone: "dim", running: "dim" };

/** A click opens a call. Where no cell shows the output, the latest is open until then. */
export function History({ actions }: { actions: Actions }) {
  const { history, attached } = actions.box;
  const [wanted, choose] = useState(0);
  const at = history.findIndex(({ number }) => number === wanted);
  const row = at < 0 && attached ? 0 : at;
  const open = history[row];
  return (
    <Table
      columns={{ Time: "dim extra", Kind: "dim extra", Code: "code cut", Result: "", Took: "end" }}
      rows={history.map((entry) => [
        timeOfDay(entry.ended),
        entry.kind,
        <Button
          instant
          class="nbs-call"
          aria-pressed={entry === open}
          title={entry.lines.join("\n")}
          onClick={() => choose(entry.number === wanted ? 0 : entry.number)}
        >
          {entry.lines.join(" ↵ ")}
        </Button>,
        <Badge tone={TONES[entry.result] ?? "bad"}>{entry.result}</Badge>,
        entry.result !== "cut off" && duration(entry.elapsed),
      ])}
      below={open && [row, <Call key={open.number} actions={actions} {...open} />]}
      empty="Nothing has run yet."
    />
  );
}

function Call(props: { actions: Actions; number: number; elapsed: number }) {
  const { actions, number, elapsed } = props;
  const { value, error } = useListing<{ code: string; output: string }>(
    actions,
    "call",
    { number },
    { revision: elapsed },
  );
  return (
    <div class="nbs-opened">
      <pre aria-label="Its code">{error || value?.code}</pre>
      {value?.output && (
        <div class="nbs-screen">
          <div>
            <pre aria-label="Its output">{value.output}</pre>
          </div>
        </div>
      )}
    </div>
  );
}
