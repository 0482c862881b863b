import { Dialog } from "@jupyterlab/apputils";
import { Widget } from "@lumino/widgets";

import type { Question } from "../protocol";
import { notePress, PAUSE } from "../view/press";

const NO = 0;

/** It may open under the pointer, so its yes keeps the pause that every button of ours keeps. */
class PausingDialog extends Dialog<unknown> {
  private get yeses(): Element[] {
    return [...this.node.querySelectorAll(".jp-mod-accept")];
  }

  resolve(index?: number): void {
    if (index && this.yeses[0]?.hasAttribute("aria-disabled")) return;
    notePress();
    super.resolve(index);
  }

  protected onAfterAttach(message: Parameters<Widget["processMessage"]>[0]): void {
    super.onAfterAttach(message);
    for (const yes of this.yeses) {
      yes.setAttribute("aria-disabled", "true");
      window.setTimeout(() => yes.removeAttribute("aria-disabled"), PAUSE);
    }
  }
}

export async function ask({ text, verb }: Question, decline = "Cancel"): Promise<boolean> {
  return (await pick(text, [Dialog.warnButton({ label: verb })], decline)) === 0;
}

/** Returns the button's index, or -1. Enter declines, so that a key meant for a cell grants nothing. */
export async function pick(text: string, yeses: Dialog.IButton[], no: string): Promise<number> {
  const body = new Widget();
  body.addClass("nbs-question");
  for (const line of text.split("\n")) {
    // Names stay indented where they wrap, so that none can pass for our words.
    const className = line.startsWith(" ") ? "nbs-named" : "";
    const textContent = `${line.trimStart()}\n`;
    body.node.append(Object.assign(document.createElement("div"), { className, textContent }));
  }
  const buttons = [Dialog.cancelButton({ label: no }), ...yeses];
  const dialog = new PausingDialog({ title: "nb-sandbox asks", body, buttons, defaultButton: NO });
  dialog.addClass("nbs-dialog");
  const { button } = await dialog.launch();
  return button.accept ? yeses.findIndex((each) => each.label === button.label) : -1;
}
