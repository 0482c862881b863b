/** A click on what a sandboxed notebook's Markdown shows must not lead to the host. */
import { Notification } from "@jupyterlab/apputils";
import { PageConfig } from "@jupyterlab/coreutils";

import type { NotebookModel } from "./model";

const NO_COMMANDS = "A sandboxed notebook's buttons can't run Jupyter's commands.";
const NOTEBOOK_URL =
  /^(?:files|notebooks|tree|(?:lab|doc)\/(?:workspaces\/[^/]+\/)?tree)\/([^?#]+\.ipynb)(?:[?#]|$)/;

export function guardClicks(model: NotebookModel, openInSandbox: (path: string) => void): void {
  const onClick = (event: MouseEvent) => {
    if (model.choice.isSandboxed === false || !(event.target instanceof Element)) return;
    // Lab lets such a button run any of its commands, once Run All has made the notebook trusted.
    const button = event.target.closest(
      ".jp-RenderedHTMLCommon button[data-commandlinker-command]",
    );
    const linked = notebookAt(event.target.closest("a")?.href ?? "");
    if (button) Notification.info(NO_COMMANDS, { autoClose: 8000 });
    else if (linked && linked !== model.panel.context.localPath) openInSandbox(linked);
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
  model.panel.content.node.addEventListener("click", onClick, { capture: true });
}

function notebookAt(url: string): string {
  const base = PageConfig.getBaseUrl();
  const path = url.startsWith(base) && NOTEBOOK_URL.exec(url.slice(base.length))?.[1];
  return path ? decodeURIComponent(path) : "";
}
