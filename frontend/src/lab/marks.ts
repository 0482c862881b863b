/** The tag of a cell whose outputs came from a sandbox. nb_sandbox/server/documents.py stores it. */
import type { CodeCell, ICodeCellModel } from "@jupyterlab/cells";
import type { KernelMessage } from "@jupyterlab/services";

import type { NotebookModel } from "./model";

const TAG = "nb_sandbox_mark";

export function isMarked(cell: ICodeCellModel, stamp: string): boolean {
  const [given, count] = String(cell.getMetadata(TAG)).split(":");
  return given === stamp && count === String(cell.executionCount);
}

export function unmark(cell: ICodeCellModel): void {
  if (cell.getMetadata(TAG) !== undefined) cell.deleteMetadata(TAG);
}

/** For a cell that has just run. The reply is to this very run, and no output can write to it. */
export async function markByReply(model: NotebookModel, cell: CodeCell): Promise<void> {
  const future = cell.outputArea.future as CodeCell["outputArea"]["future"] | undefined;
  const inSandboxedKernel = model.hasSandboxedKernel;
  const reply = await future?.done.catch(() => undefined);
  if (!reply || cell.isDisposed || cell.outputArea.future !== future) return;
  const { payload = [], execution_count: count } = reply.content as KernelMessage.IExecuteReply;
  const ranInside = inSandboxedKernel || payload.some(({ source }) => source === "nb-sandbox");
  if (ranInside && count && count === cell.model.executionCount && model.choice.stamp) {
    cell.model.setMetadata(TAG, `${model.choice.stamp}:${count}`);
  } else {
    unmark(cell.model);
  }
}
