import { useState } from "preact/hooks";

import { type Actions, useListing } from "./actions";
import { counted, date, size } from "./formats";
import { Button, Empty, Field, Name } from "./parts";

interface Checkpoint {
  label: string;
  created: number;
  size: number;
  variables: number;
}

export function Checkpoints({ actions }: { actions: Actions }) {
  const [label, setLabel] = useState("");
  const { value, error } = useListing<Checkpoint[]>(actions, "checkpoints");
  const save = async () => {
    if (await actions.act("Saving", "save", { label })) setLabel("");
  };
  return (
    <>
      <div class="nbs-row nbs-bar">
        <Field name="Label of a new checkpoint" value={label} onInput={setLabel} />
        <Button title="Keep the files, env, cwd and variables" onClick={save}>
          Save
        </Button>
      </div>
      <ul class="nbs-list">
        {value?.map((each) => (
          <li key={each.label} class="nbs-tall">
            <div class="nbs-place">
              <Name text={each.label} />
              <div class="nbs-dim">
                {date(each.created)}, {size(each.size)}, {counted(each.variables, "variable")}
              </div>
            </div>
            <Button onClick={() => actions.act("Loading", "load", { label: each.label })}>
              Load
            </Button>
          </li>
        ))}
      </ul>
      {(error || value?.length === 0) && <Empty>{error || "No checkpoints yet."}</Empty>}
    </>
  );
}
