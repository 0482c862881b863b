/** What a cell's mark and the bar under it hold: its time, a question, and the fixes on offer. */
import { Notification } from "@jupyterlab/apputils";
import type { CodeCell } from "@jupyterlab/cells";
import { NotebookActions } from "@jupyterlab/notebook";
import { useState } from "preact/hooks";

import { Declined, messageOf } from "../link";
import type { CellRun, Said } from "../protocol";
import { duration, timeAgainstLimit } from "../view/formats";
import { Button } from "../view/parts";
import { ask } from "./ask";
import { headerOf } from "./header";
import type { NotebookModel } from "./model";
import { keepingPlace } from "./queue";

/** A click on the mark doubles a cell's time, and adds at least this many seconds. */
const MORE_TIME = 60;

interface Props {
  model: NotebookModel;
  cell: CodeCell;
  run: CellRun;
}

const warn = (error: unknown) => Notification.warning(messageOf(error), { autoClose: 8000 });

export function Mark({ model, run }: { model: NotebookModel; run?: CellRun }) {
  const clock = run?.running && run.clock;
  if (!clock) return <>sandbox</>;
  const seconds = Math.max(clock.limit, MORE_TIME);
  const args = { cell: run.id, call: clock.number, seconds };
  return (
    <>
      sandbox · {timeAgainstLimit(clock)}
      {run.canExtend && clock.limit > 0 && (
        <Button
          class=""
          title="Give this run more time"
          aria-label={`Give this cell ${duration(seconds)} more`}
          means={`${clock.number} ${clock.limit}`}
          onClick={() => model.link.request("more_time", args).catch(warn)}
        >
          +{duration(seconds)}
        </Button>
      )}
    </>
  );
}

export function Bar(props: Props) {
  const { question, running } = props.run;
  if (question) return <Asking key={question.key} {...props} />;
  return running ? null : <Offers {...props} />;
}

function Asking({ model, run }: Props) {
  const answer = (agrees: boolean) =>
    model.link.request("answer", { cell: run.id, key: run.question?.key, agrees }).catch(warn);
  return (
    <>
      <div class="nbs-question" role="alert">
        nb-sandbox asks: {run.question?.text}
      </div>
      <Button class="jp-mod-styled jp-mod-reject" onClick={() => answer(false)}>
        Refuse
      </Button>
      <Button class="jp-mod-styled jp-mod-warn" onClick={() => answer(true)}>
        Allow
      </Button>
    </>
  );
}

function Offers({ model, cell, run }: Props) {
  /** As they were at the click. They lapse as soon as the setting changes, before the work ends. */
  const [working, setWorking] = useState<CellRun["offers"] | null>(null);
  const [status, setStatus] = useState({ text: "", hasFailed: false });
  const { content, sessionContext } = model.panel;
  const source = cell.model.sharedModel;

  const take = async (key: string, reruns: boolean) => {
    const header = headerOf(source.getSource());
    const args = { cell: run.id, key, header };
    const said = await model.link.request<Said & { header: string }>("take_offer", args, { ask });
    if (cell.isDisposed) return false;
    const now = headerOf(source.getSource());
    // A cell that was edited to run on the host meanwhile is not run for the person.
    if (!reruns || (!now && model.needsHeader)) {
      setStatus({ text: said.text, hasFailed: false });
      return false;
    }
    if (said.text) Notification.info(said.text, { autoClose: 8000 });
    if (now === header && said.header !== header) source.updateSource(0, now.length, said.header);
    return true;
  };
  const rerun = async () => {
    content.deselectAll();
    content.activeCellIndex = content.widgets.indexOf(cell);
    if (content.activeCell === cell) await NotebookActions.run(content, sessionContext);
  };
  const press = async (key: string, reruns: boolean) => {
    setWorking(run.offers);
    setStatus({ text: "", hasFailed: false });
    try {
      await keepingPlace(sessionContext, cell, () => take(key, reruns), rerun);
    } catch (error) {
      if (!(error instanceof Declined)) setStatus({ text: messageOf(error), hasFailed: true });
    } finally {
      setWorking(null);
    }
  };
  const offers = working ?? run.offers;
  if (!offers.length && !status.text) return null;
  return (
    <>
      {offers.map(({ key, label, reruns }) => (
        <Button
          key={key}
          class="jp-mod-styled jp-mod-accept"
          onClick={() => working || press(key, reruns)}
        >
          {reruns ? `${label} and run again` : label}
        </Button>
      ))}
      <span role="status" class={status.hasFailed ? "nbs-failed" : ""}>
        {working ? "Working…" : status.text}
      </span>
    </>
  );
}
