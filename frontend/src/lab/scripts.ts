/**
 * Which of a notebook's outputs may run their script with no click.
 *
 * Only those that this page saw come from the kernel, and only once the person has agreed. Nothing
 * that a file says of an output counts.
 */
import { Notification } from "@jupyterlab/apputils";
import type { CodeCellModel } from "@jupyterlab/cells";
import type { KernelMessage } from "@jupyterlab/services";

import { PAGE, type Page } from "../frames/messages";
import { messageOf } from "../link";
import type { NotebookModel } from "./model";

export class Scripts {
  readonly listeners = new Set<() => void>();
  /** By the id that the host gave each. */
  private readonly live = new Map<string, { mayRun: boolean }>();
  /** The latest of each name. */
  private readonly loaded = new Map<string, { page: Page; mayRun: boolean }>();

  /** With no notebook, every output takes a click. */
  constructor(private readonly model?: NotebookModel) {
    if (!model) return;
    const { context, sessionContext } = model.panel;
    sessionContext.iopubMessage.connect((_, { content }) => {
      const { data, metadata } = content as Partial<KernelMessage.IDisplayDataMsg["content"]>;
      const said = metadata?.[PAGE] as { id: string; allowed: boolean } | undefined;
      if (!said) return;
      this.live.set(said.id, { mayRun: said.allowed });
      this.keepLibrary(data?.[PAGE], said.allowed);
      this.notify();
    });
    void context.ready.then(() => {
      for (const cell of context.model.cells) {
        const { outputs } = cell as Partial<CodeCellModel>;
        for (let at = 0; outputs && at < outputs.length; at++) {
          this.keepLibrary(outputs.get(at).data[PAGE], false);
        }
      }
    });
  }

  libraries(): Page[] {
    return [...this.loaded.values()].map((each) => each.page);
  }

  mayRun(id: string): boolean {
    return [this.live.get(id), ...this.loaded.values()].every((each) => each?.mayRun);
  }

  /** A click on a live output holds for all that are live, and the host remembers it. */
  async agree(id: string, node: HTMLElement): Promise<void> {
    if (!this.model || !this.live.has(id)) return;
    for (const each of [...this.live.values(), ...this.loaded.values()]) each.mayRun = true;
    this.notify();
    const cell = this.model.panel.content.widgets.find((each) => each.node.contains(node));
    await this.model.link.request("show_scripts", { cell: cell?.model.id ?? "" }).catch((error) => {
      const text = `It is shown, but later outputs will ask again. ${messageOf(error)}`;
      Notification.info(text, { autoClose: 8000 });
    });
  }

  private keepLibrary(form: unknown, mayRun: boolean): void {
    const page = form as Page | undefined;
    if (page?.library) this.loaded.set(page.library, { page, mayRun });
  }

  private notify(): void {
    for (const listener of [...this.listeners]) listener();
  }
}
