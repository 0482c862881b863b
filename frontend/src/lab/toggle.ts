import type { ICellModel } from "@jupyterlab/cells";
import type { Notebook } from "@jupyterlab/notebook";

import { headerOf, isBash } from "./header";

const HOST_BASH = /^\s*%%(?:bash|sh)[ \t]*(?:\n|$)/;

/** A line that was taken off comes back with its flags. */
const takenOff = new WeakMap<ICellModel, string>();

export function selectedCode(notebook: Notebook): ICellModel[] {
  return notebook.widgets
    .filter((cell) => notebook.isSelectedOrActive(cell))
    .map((cell) => cell.model)
    .filter((model) => model.type === "code" && model.getMetadata("editable") !== false);
}

export function allSandboxed(cells: ICellModel[]): boolean {
  return cells.length > 0 && cells.every((cell) => headerOf(cell.sharedModel.getSource()));
}

export function toggle(cells: ICellModel[]): void {
  const takeOff = allSandboxed(cells);
  for (const cell of cells) {
    const source = cell.sharedModel.getSource();
    const header = headerOf(source);
    if (takeOff) {
      takenOff.set(cell, `${header.trim()}\n`);
      cell.sharedModel.updateSource(0, header.length, isBash(source) ? "%%bash\n" : "");
    } else if (!header) {
      const bash = HOST_BASH.exec(source)?.[0] ?? "";
      const earlier = takenOff.get(cell);
      const fits = earlier !== undefined && isBash(earlier) === Boolean(bash);
      const line = fits ? earlier : bash ? "%%sandbox bash\n" : "%%sandbox\n";
      cell.sharedModel.updateSource(0, bash.length, line);
    }
  }
}
