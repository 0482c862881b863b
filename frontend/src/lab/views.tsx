/** The two places of the view in JupyterLab: the sidebar, and the output of `%sandbox panel`. */
import type { ISessionContext } from "@jupyterlab/apputils";
import type { IRenderMime } from "@jupyterlab/rendermime";
import { Widget } from "@lumino/widgets";
import { render } from "preact";

import { Frame, Panel } from "../view/panel";
import { Empty } from "../view/parts";
import { sandboxIcon } from "./icon";
import { connectTo, type NotebookModel } from "./model";

const MIME_TYPE = "application/vnd.nb-sandbox.panel+json";
/** Before the widget that stands in for it, whose rank is -10. */
export const PANEL_RANK = -20;

export class Sidebar extends Widget {
  private model: NotebookModel | null = null;

  constructor(private readonly withoutNotebook: string) {
    super();
    this.id = "nb-sandbox-sidebar";
    this.title.icon = sandboxIcon;
    this.title.caption = "Sandbox";
    this.node.setAttribute("role", "region");
    this.node.setAttribute("aria-label", "Sandbox");
    this.follow(null);
  }

  follow(model: NotebookModel | null): void {
    this.model?.link.watch(false);
    this.model = model;
    model?.link.watch(this.isVisible);
    const view = model ? (
      <Panel link={model.link} place="sidebar" />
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
    this.model?.link.watch(true);
  }

  protected onAfterAttach(): void {
    this.model?.link.watch(this.isVisible);
  }

  protected onAfterHide(): void {
    this.model?.link.watch(false);
  }
}

class PanelOutput extends Widget implements IRenderMime.IRenderer {
  private disconnect: (() => void) | undefined;

  constructor(private readonly context: ISessionContext) {
    super();
    // Keys that are typed in it are not the notebook's commands.
    this.node.dataset.lmSuppressShortcuts = "true";
  }

  async renderModel(model: IRenderMime.IMimeModel): Promise<void> {
    const data = model.data[MIME_TYPE] as { kernel?: unknown; sandbox?: unknown } | null;
    this.disconnect?.();
    const [link, disconnect] = connectTo(this.context);
    this.disconnect = disconnect;
    const kernel = String(data?.kernel);
    let isWatching = false;
    link.subscribe(() => {
      if (isWatching === (link.state?.kernel === kernel)) return;
      isWatching = !isWatching;
      link.watch(isWatching, String(data?.sandbox));
    });
    render(<Panel link={link} place="output" kernel={kernel} />, this.node);
  }

  dispose(): void {
    this.disconnect?.();
    render(null, this.node);
    super.dispose();
  }
}

/** It is safe in an untrusted notebook: it draws only for the kernel that its output came from. */
export function panelFactory(context: ISessionContext): IRenderMime.IRendererFactory {
  return { safe: true, mimeTypes: [MIME_TYPE], createRenderer: () => new PanelOutput(context) };
}
