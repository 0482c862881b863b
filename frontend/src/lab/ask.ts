import { Dialog, showDialog } from "@jupyterlab/apputils";
import { Widget } from "@lumino/widgets";

import type { Question } from "../protocol";

/** Enter declines, so that a key meant for a cell grants nothing. */
export async function ask({ text, verb }: Question, decline = "Cancel"): Promise<boolean> {
  const body = new Widget();
  body.addClass("nbs-question");
  body.node.textContent = text;
  const buttons = [Dialog.cancelButton({ label: decline }), Dialog.warnButton({ label: verb })];
  const result = await showDialog({ title: "nb-sandbox asks", body, buttons, defaultButton: 0 });
  return result.button.accept;
}
