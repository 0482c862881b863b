/** Where the view reports. */
import type { Link } from "../link";
import type { Actions } from "./actions";
import { counted, size } from "./formats";

const HELD_UP =
  "The kernel is busy, so this waits for the running cell. " +
  "To stop that at once, use Jupyter's interrupt button (■).";

export function Footer({ actions: { box, link } }: { actions: Actions }) {
  const atRest = box.live ? `${counted(box.processes, "process", "processes")}, in ${box.cwd}` : "";
  return <Reports link={link} atRest={box.building || atRest || (box.left ? "" : box.reason)} />;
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
