/** Whether a notebook is sandboxed. The server holds that, and the page only shows it. */
import { showErrorMessage } from "@jupyterlab/apputils";
import { URLExt } from "@jupyterlab/coreutils";
import type { NotebookPanel } from "@jupyterlab/notebook";
import type { Kernel, KernelSpec } from "@jupyterlab/services";
import { Widget } from "@lumino/widgets";

import { messageOf } from "../link";
import { ask } from "./ask";
import { askServer } from "./connection";
import { sandboxIcon } from "./icon";

export const KERNEL = "nb-sandbox";

export function isSandboxedKernel(specs: KernelSpec.IManager, name = ""): boolean {
  return specs.specs?.kernelspecs[name.toLowerCase()]?.metadata?.nb_sandbox !== undefined;
}

export class Choice {
  /** Undefined until the server has said. */
  isSandboxed: boolean | undefined;
  /** What a mark begins with. No file knows it. */
  stamp = "";
  private readonly badge = new Widget();
  private asked = 0;

  constructor(
    private readonly panel: NotebookPanel,
    private readonly onChange: () => void,
  ) {
    const { context, sessionContext } = panel;
    this.badge.addClass("nbs-badge");
    this.badge.node.title = "This notebook runs only in a sandbox, until you choose another kernel";
    this.badge.node.append(sandboxIcon.element({ tag: "span" }), "Sandboxed");
    this.badge.hide();
    const refresh = () => void this.refresh().catch(console.warn);
    context.pathChanged.connect(refresh);
    sessionContext.kernelChanged.connect(refresh);
    void context.ready.then(() => {
      if (panel.isDisposed) return;
      panel.toolbar.insertAfter("spacer", "nb-sandbox-badge", this.badge);
      refresh();
    });
    // Every dialog and command that changes the kernel calls this, and Lab has no hook before it.
    const change = sessionContext.changeKernel.bind(sessionContext);
    sessionContext.changeKernel = (wanted = {}) => this.changeKernel(wanted, change);
  }

  private async refresh(): Promise<void> {
    const turn = ++this.asked;
    const answer = (await (await this.request("GET")).json()) as {
      sandboxed: boolean;
      stamp: string;
    };
    if (turn !== this.asked || this.panel.isDisposed) return;
    this.isSandboxed = answer.sandboxed;
    this.stamp = answer.stamp;
    this.badge.setHidden(!answer.sandboxed);
    this.onChange();
  }

  private async changeKernel(
    wanted: Partial<Kernel.IModel>,
    change: (wanted: Partial<Kernel.IModel>) => Promise<Kernel.IKernelConnection | null>,
  ): Promise<Kernel.IKernelConnection | null> {
    const { context, sessionContext, title } = this.panel;
    const { specsManager, kernelManager } = sessionContext;
    const running = [...(kernelManager?.running() ?? [])];
    const name = running.find(({ id }) => id === wanted.id)?.name ?? wanted.name;
    await this.refresh().catch(console.warn);
    if (!this.isSandboxed || isSandboxedKernel(specsManager, name)) return change(wanted);

    const label = specsManager.specs?.kernelspecs[name ?? ""]?.display_name ?? "that kernel";
    const text =
      `Take ${title.label} out of the sandbox?\nIn ${label}, its cells run on this machine with ` +
      "all of your access, and script that is saved in its file can run when it is next opened.";
    if (!(await ask({ text, verb: "Leave the sandbox" }, "Stay in the sandbox"))) {
      return sessionContext.session?.kernel ?? change({ name: KERNEL });
    }
    // A file that names a sandboxed kernel is taken back in as it is saved or opened.
    context.model.deleteMetadata("kernelspec");
    try {
      await this.request("DELETE");
    } catch (error) {
      await showErrorMessage("It is still sandboxed", messageOf(error));
      return sessionContext.session?.kernel ?? null;
    }
    sessionContext.kernelPreference = { ...sessionContext.kernelPreference, name };
    const kernel = await change(wanted);
    await kernel?.spec;
    if (context.contentsModel?.writable) void context.save();
    return kernel;
  }

  private async request(method: string): Promise<Response> {
    const { context, sessionContext } = this.panel;
    const path = `notebooks/${URLExt.encodeParts(context.localPath)}`;
    return askServer(path, method, sessionContext.sessionManager.serverSettings);
  }
}
