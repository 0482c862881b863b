/** Keeps a cell's place in the queue while its button works, so that no later cell goes first. */
import { type ISessionContext, Notification } from "@jupyterlab/apputils";
import { CodeCell } from "@jupyterlab/cells";

import { Unfinished } from "../link";

interface Place {
  cell: CodeCell;
  /** Whether the work is done, so that the next run of `cell` is the one that it was for. */
  isDue: boolean;
  /** Whether the cells that still wait are not to run. */
  isDropped: boolean;
  waiting: (() => void)[];
}

const EDITED = "A cell was edited while it waited, so it and the cells behind it were not run.";

const places = new WeakMap<ISessionContext, Place>();

// Every way to run a cell calls this, and Lab has no hook before it. Its INotebookCellExecutor can
// only be replaced, by one extension, and Lab 4.0 has none.
const { execute } = CodeCell;
CodeCell.execute = async (cell, context, ...rest) => {
  const place = places.get(context);
  if (place?.isDue && place.cell === cell) {
    release(context, place);
  } else if (place) {
    const source = cell.model.sharedModel.getSource();
    cell.model.executionState = "running";
    await new Promise<void>((resolve) => place.waiting.push(resolve));
    if (cell.isDisposed) return;
    cell.model.executionState = "idle";
    // Lab reads a cell's text only now, when it may be half typed, or have lost its %%sandbox.
    if (!place.isDropped && cell.model.sharedModel.getSource() !== source) {
      place.isDropped = true;
      Notification.warning(EDITED, { autoClose: 8000 });
    }
    if (place.isDropped) return;
  }
  return execute(cell, context, ...rest);
};

function release(context: ISessionContext, place: Place): void {
  if (places.get(context) === place) places.delete(context);
  for (const resolve of place.waiting.splice(0)) resolve();
}

/**
 * `work` says whether the cell is to run again, which `rerun` does. Other cells wait meanwhile.
 * They are dropped by the sidebar's Stop, or by a restart.
 */
export async function keepingPlace(
  context: ISessionContext,
  cell: CodeCell,
  work: () => Promise<boolean>,
  rerun: () => Promise<unknown>,
): Promise<void> {
  if (places.has(context)) throw new Error("Another cell's button is working. Wait for it.");
  const place: Place = { cell, isDue: false, isDropped: false, waiting: [] };
  places.set(context, place);
  try {
    place.isDue = await work();
  } catch (error) {
    place.isDropped = error instanceof Unfinished;
    release(context, place);
    throw error;
  }
  void (place.isDue ? rerun() : Promise.resolve()).finally(() => release(context, place));
}
