/** The two places of the view in JupyterLab: the sidebar, and the output of `%sandbox panel`. */
import type { ISessionContext } from "@jupyterlab/apputils";
import type { NotebookPanel } from "@jupyterlab/notebook";
import type { IRenderMime } from "@jupyterlab/rendermime";
import { KernelMessage } from "@jupyterlab/services";
import { Widget } from "@lumino/widgets";
import { render } from "preact";

import { type CommMessage, drawOverComm } from "../comm";
import type { OpenTable } from "../view/actions";
import { Frame, Panel } from "../view/panel";
import { Empty } from "../view/parts";
import { HAS_SERVER } from "./connection";
import { sandboxIcon } from "./icon";
import { connectTo, type NotebookModel } from "./model";

const MIME_TYPE = "application/vnd.nb-sandbox.panel+json";
/** Before the widget that stands in for it, whose rank is -10. */
export const PANEL_RANK = -20;

export class Sidebar extends Widget {
  private model: NotebookModel | null = null;

  constructor(
    private readonly withoutNotebook: string,
    private readonly tablesOf: (panel: NotebookPanel) => OpenTable,
  ) {
    super();
    this.id = "nb-sandbox-sidebar";
    this.title.icon = sandboxIcon;
    this.title.caption = "Sandbox";
    this.node.setAttribute("role", "region");
    this.node.setAttribute("aria-label", "Sandbox");
    this.follow(null);
  }

  follow(model: NotebookModel | null): void {
    this.model?.watch(false);
    this.model = model;
    model?.watch(this.isVisible);
    const view = model ? (
      <Panel link={model.link} place="sidebar" openTable={this.tablesOf(model.panel)} />
    ) : (
      <Frame place="sidebar">
        <Empty>{this.withoutNotebook}</Empty>
      </Frame>
    );
    render(view, this.node);
  }

  protected onActivateRequest(): void {
    this.node.querySelector<HTMLElement>('[role="tab"][aria-selected="true"]')?.focus();
  }

  protected onAfterShow(): void {
    this.model?.watch(true);
  }

  protected onAfterAttach(): void {
    this.model?.watch(this.isVisible);
  }

  protected onAfterHide(): void {
    this.model?.watch(false);
  }
}

class PanelOutput extends Widget implements IRenderMime.IRenderer {
  private disconnect: (() => void) | undefined;

  constructor(
    private readonly context: ISessionContext,
    private readonly openTable: OpenTable,
  ) {
    super();
    // Keys that are typed in it are not the notebook's commands.
    this.node.dataset.lmSuppressShortcuts = "true";
  }

  async renderModel(model: IRenderMime.IMimeModel): Promise<void> {
    const data = (model.data[MIME_TYPE] ?? {}) as Record<string, unknown>;
    this.disconnect?.();
    this.disconnect =
      HAS_SERVER && data.relay !== false
        ? this.overRelay(String(data.kernel), String(data.sandbox))
        : this.overComm(String(data.comm));
  }

  private overRelay(kernel: string, sandbox: string): () => void {
    const [link, disconnect] = connectTo(this.context);
    let isWatching = false;
    link.subscribe(() => {
      if (isWatching === (link.state?.kernel === kernel)) return;
      isWatching = !isWatching;
      link.watch(isWatching, sandbox);
    });
    render(
      <Panel link={link} place="output" kernel={kernel} openTable={this.openTable} />,
      this.node,
    );
    return disconnect;
  }

  /** The comm is the widget manager's, so this listens beside it, and holds no comm of its own. */
  private overComm(id: string): () => void {
    const context = this.context;
    const connected = context.ready.then(() => context.session?.kernel);
    const send = async (content: object) => {
      const kernel = await connected;
      if (!kernel || kernel.isDisposed) return;
      const data = { method: "custom", content } as KernelMessage.ICommMsgMsg["content"]["data"];
      const message = KernelMessage.createMessage<KernelMessage.ICommMsgMsg<"shell">>({
        msgType: "comm_msg",
        channel: "shell",
        session: kernel.clientId,
        content: { comm_id: id, data },
      });
      kernel.sendShellMessage(message);
    };
    const view = drawOverComm((content) => void send(content), this.node);
    const end = () => view.receive({ type: "gone" });
    const onMessage = (_: unknown, message: KernelMessage.IMessage) => {
      const { comm_id, data } = message.content as KernelMessage.ICommMsgMsg["content"];
      if (comm_id !== id) return;
      if (KernelMessage.isCommCloseMsg(message)) end();
      else if (data.method === "custom") view.receive(data.content as CommMessage);
    };
    const onStatus = (_: unknown, status: string) =>
      /restarting|dead|terminating/.test(status) && end();
    context.iopubMessage.connect(onMessage);
    context.statusChanged.connect(onStatus);
    void connected.then(async (kernel) => {
      const open = (await kernel?.requestCommInfo({}))?.content;
      if (!(open?.status === "ok" && id in open.comms)) end();
    });
    return () => {
      context.iopubMessage.disconnect(onMessage);
      context.statusChanged.disconnect(onStatus);
      view.close();
    };
  }

  dispose(): void {
    this.disconnect?.();
    render(null, this.node);
    super.dispose();
  }
}

/** It is safe in an untrusted notebook: it draws only for the kernel that its output came from. */
export function panelFactory(
  context: ISessionContext,
  openTable: OpenTable,
): IRenderMime.IRendererFactory {
  return {
    safe: true,
    mimeTypes: [MIME_TYPE],
    createRenderer: () => new PanelOutput(context, openTable),
  };
}
