/** Where the view reports, and asks before it destroys or grants anything. */
import { useLayoutEffect, useRef } from "preact/hooks";

import type { Link } from "../link";
import type { Actions, Asking } from "./actions";
import { counted, size } from "./formats";
import { Button } from "./parts";

const HELD_UP =
  "The kernel is busy, so this waits for the running cell. " +
  "To stop that at once, use Jupyter's interrupt button (■).";

export function Footer({ actions: { asking, box, link } }: { actions: Actions }) {
  if (asking) return <Ask key={asking.text} asking={asking} />;
  const atRest = box.live ? `${counted(box.processes, "process", "processes")}, in ${box.cwd}` : "";
  return <Reports link={link} atRest={box.building || atRest || box.reason} />;
}

/** Each piece of work has a line of its own, so that none ends unseen behind another. */
export function Reports({ link, atRest }: { link: Link; atRest: string }) {
  const reports = link.reports.filter((each) => each.text);
  const isHeldUp = link.heldUp.length > 0;
  return (
    <div class="nbs-footer" role="status">
      {reports.map(({ text, tone, progress }) => (
        <>
          <div class={`nbs-message nbs-${tone}`}>
            {text}
            {progress && ` ${size(progress.done)} of ${size(progress.total)}`}
          </div>
          {progress && <progress value={progress.done} max={progress.total || 1} />}
        </>
      ))}
      {isHeldUp && <div class="nbs-message nbs-warning">{HELD_UP}</div>}
      {!isHeldUp && !reports.length && <div class="nbs-message nbs-dim">{atRest}</div>}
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
        <Button instant onClick={() => asking.answer(false)}>
          Cancel
        </Button>
      </div>
    </div>
  );
}
