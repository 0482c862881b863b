import { useState } from "preact/hooks";

import type { Job } from "../protocol";
import { type Actions, useListing } from "./actions";
import { Button, Empty, Field } from "./parts";

export function Jobs({ actions }: { actions: Actions }) {
  const [wanted, choose] = useState(0);
  const { jobs } = actions.box;
  const chosen = jobs.find((job) => job.number === wanted) ?? jobs[0];
  const how = !actions.box.attached && " A cell with %%sandbox bash --bg starts one.";
  if (!chosen) return <Empty>No jobs.{how}</Empty>;
  return (
    <div class="nbs-run">
      <ul class="nbs-list nbs-short">
        {jobs.map((job) => (
          <li key={job.number}>
            <Button
              instant
              class="nbs-entry"
              aria-pressed={job === chosen}
              onClick={() => choose(job.number)}
            >
              <span class="nbs-line nbs-code">
                {job.number}: {job.command}
              </span>
              <span class={job.running ? "nbs-on" : "nbs-dim"}>{job.state}</span>
            </Button>
          </li>
        ))}
      </ul>
      <Chosen key={chosen.number} actions={actions} job={chosen} />
    </div>
  );
}

function Chosen({ actions, job }: { actions: Actions; job: Job }) {
  const { number } = job;
  const [text, setText] = useState("");
  const { value, error } = useListing<string>(
    actions,
    "job_output",
    { number },
    { revision: job.size },
  );
  const send = async () => {
    setText("");
    if (!(await actions.act("", "send_to_job", { number, text }))) setText(text);
  };
  return (
    <>
      <div class="nbs-screen">
        <div>
          <pre>{error || value}</pre>
        </div>
      </div>
      {job.running && (
        <div class="nbs-row">
          {!actions.box.attached && (
            <>
              <Field name="A line for its input" value={text} onInput={setText} />
              <Button instant onClick={send}>
                Send
              </Button>
            </>
          )}
          <Button kind="danger" onClick={() => actions.act("Killing", "kill_job", { number })}>
            Kill
          </Button>
        </div>
      )}
    </>
  );
}
