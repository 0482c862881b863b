/** Keeps a cell's place in the queue while its button works, so that no later cell goes first. */
import type { ISessionContext } from "@jupyterlab/apputils";
import { CodeCell } from "@jupyterlab/cells";

import { Unfinished } from "../link";

interface Place {
  cell: CodeCell;
  /** Whether the work is done, so that the next run of `cell` is the one that it was for. */
  isDue: boolean;
  waiting: ((runs: boolean) => void)[];
}

const places = new WeakMap<ISessionContext, Place>();

// Every way to run a cell calls this, and Lab has no hook before it.
const { execute } = CodeCell;
CodeCell.execute = async (cell, context, ...rest) => {
  const place = places.get(context);
  if (place?.isDue && place.cell === cell) {
    release(context, place, true);
  } else if (place) {
    cell.model.executionState = "running";
    const runs = await new Promise((resolve) => place.waiting.push(resolve));
    if (cell.isDisposed) return;
    cell.model.executionState = "idle";
    if (!runs) return;
  }
  return execute(cell, context, ...rest);
};

function release(context: ISessionContext, place: Place, runs: boolean): void {
  if (places.get(context) === place) places.delete(context);
  for (const resolve of place.waiting.splice(0)) resolve(runs);
}

/**
 * `work` says whether the cell is to run again, which `rerun` does. Other cells wait meanwhile.
 * Like any that are queued, they are dropped by a Stop or a restart.
 */
export async function keepingPlace(
  context: ISessionContext,
  cell: CodeCell,
  work: () => Promise<boolean>,
  rerun: () => Promise<unknown>,
): Promise<void> {
  if (places.has(context)) throw new Error("Another cell's button is working. Wait for it.");
  const place: Place = { cell, isDue: false, waiting: [] };
  places.set(context, place);
  try {
    place.isDue = await work();
  } catch (error) {
    release(context, place, !(error instanceof Unfinished));
    throw error;
  }
  void (place.isDue ? rerun() : Promise.resolve()).finally(() => release(context, place, true));
}
