/** Where the view reports, and asks before it destroys or grants anything. */
import { useLayoutEffect, useRef } from "preact/hooks";

import type { Actions, Asking } from "./actions";
import { counted, size } from "./formats";
import { Button } from "./parts";

const HELD_UP =
  "The kernel is busy, so this waits for the running cell. " +
  "To stop that at once, use Jupyter's interrupt button (■).";

export function Footer({ actions: { asking, report, box, link } }: { actions: Actions }) {
  if (asking) return <Ask key={asking.text} asking={asking} />;
  const shown = link.heldUp.length ? { text: HELD_UP, tone: "warning" } : report;
  const progress = shown === report && report?.progress;
  const atRest = box.live ? `${counted(box.processes, "process", "processes")}, in ${box.cwd}` : "";
  return (
    <div class="nbs-footer" role="status">
      <div class={`nbs-message nbs-${shown?.tone ?? "dim"}`}>
        {shown ? shown.text : atRest || box.reason}
        {progress && ` ${size(progress.done)} of ${size(progress.total)}`}
      </div>
      {progress && <progress value={progress.done} max={progress.total || 1} />}
    </div>
  );
}

function Ask({ asking }: { asking: Asking }) {
  const root = useRef<HTMLDivElement>(null);
  // The keyboard lands on the safe answer, and goes back afterwards.
  useLayoutEffect(() => {
    const before = document.activeElement as HTMLElement | null;
    root.current?.querySelector<HTMLElement>("button:last-child")?.focus();
    return () => before?.focus();
  }, []);
  return (
    <div
      class="nbs-footer"
      role="alertdialog"
      aria-label={asking.text}
      ref={root}
      onKeyDown={(event) => event.key === "Escape" && asking.answer(false)}
    >
      <div class="nbs-message nbs-warning">{asking.text}</div>
      <div class="nbs-row">
        <Button kind="danger" onClick={() => asking.answer(true)}>
          Yes, {asking.verb.toLowerCase()}
        </Button>
        <Button onClick={() => asking.answer(false)}>Cancel</Button>
      </div>
    </div>
  );
}
