import { Dialog } from "@jupyterlab/apputils";
import { Widget } from "@lumino/widgets";

import type { Question } from "../protocol";
import { notePress, PAUSE } from "../view/press";

const [NO, YES] = [0, 1];

/** It may open under the pointer, so its yes keeps the pause that every button of ours keeps. */
class PausingDialog extends Dialog<unknown> {
  private get yes(): Element | null {
    return this.node.querySelector(".jp-mod-accept");
  }

  resolve(index?: number): void {
    if (index === YES && this.yes?.hasAttribute("aria-disabled")) return;
    notePress();
    super.resolve(index);
  }

  protected onAfterAttach(message: Parameters<Widget["processMessage"]>[0]): void {
    super.onAfterAttach(message);
    this.yes?.setAttribute("aria-disabled", "true");
    window.setTimeout(() => this.yes?.removeAttribute("aria-disabled"), PAUSE);
  }
}

/** Enter declines, so that a key meant for a cell grants nothing. */
export async function ask({ text, verb }: Question, decline = "Cancel"): Promise<boolean> {
  const body = new Widget();
  body.addClass("nbs-question");
  body.node.textContent = text;
  const buttons = [Dialog.cancelButton({ label: decline }), Dialog.warnButton({ label: verb })];
  const dialog = new PausingDialog({ title: "nb-sandbox asks", body, buttons, defaultButton: NO });
  dialog.addClass("nbs-dialog");
  return (await dialog.launch()).button.accept;
}
