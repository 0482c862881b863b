/** A variable's table as a tab of its own, and the command that opens it. */
import type { ILayoutRestorer, JupyterFrontEnd } from "@jupyterlab/application";
import { WidgetTracker } from "@jupyterlab/apputils";
import type { INotebookTracker, NotebookPanel } from "@jupyterlab/notebook";
import { spreadsheetIcon } from "@jupyterlab/ui-components";
import type * as Lumino from "@lumino/datagrid";
import { BoxPanel, Widget } from "@lumino/widgets";

import type { Link } from "../../link";
import type { Page, PageReply } from "../../protocol";
import type { OpenTable } from "../../view/actions";
import { shape } from "../../view/formats";
import { connectTo } from "../model";
import { Grid } from "./grid";
import { Pages } from "./pages";

const COMMAND = "nb-sandbox:table";
/** Milliseconds, after which the tab opens empty. */
const FIRST_PAGE_WAIT = 200;
const HINT = "Click a heading to sort by it, or a cell to read it here.";
const WITHOUT_A_KERNEL = {
  connecting: "Connecting to the kernel…",
  connected: "Connecting to the kernel…",
  absent: "The kernel has no sandbox yet. Run the cell that makes this variable.",
  gone: "The kernel has restarted or can't be reached, so this variable is gone.",
  mismatch: "The kernel has another version of nb-sandbox than Jupyter. Upgrade both.",
};

type Target = Parameters<OpenTable>[0];

let opened = 0;

function lineOf(...parts: HTMLElement[]): Widget {
  const line = new Widget();
  line.addClass("nbs-table-line");
  line.node.append(...parts);
  return line;
}

/** It has a link of its own, which watches the sandbox while the tab is on show. */
class TableTab extends BoxPanel {
  private readonly link: Link;
  private readonly disconnect: () => void;
  private readonly pages: Pages;
  private readonly grid: Grid;
  private readonly about = document.createElement("span");
  private readonly status = document.createElement("span");
  private readonly value = document.createElement("span");
  private readonly theme = new MutationObserver(() => this.grid.takeTheme());
  /** Differs whenever the variable may have changed. It is empty while there is no sandbox. */
  private stamp = "";
  private hasRestarted = false;

  constructor(
    lumino: typeof Lumino,
    readonly notebook: NotebookPanel,
    public target: Target,
    first?: Page,
  ) {
    super({ spacing: 0 });
    this.id = `nb-sandbox-table-${++opened}`;
    this.addClass("nbs-table");
    Object.assign(this.title, { label: target.name, icon: spreadsheetIcon, closable: true });
    [this.link, this.disconnect] = connectTo(notebook.sessionContext);
    const inView = () => (this.stamp && this.isVisible ? this.grid.inView : null);
    this.pages = new Pages(this.link, target.name, inView, () => this.draw());
    this.grid = new Grid(lumino, this.pages, () => this.drawLines());
    this.status.setAttribute("role", "status");
    this.value.setAttribute("aria-live", "polite");
    this.addWidget(lineOf(this.about, this.status));
    this.addWidget(this.grid.widget);
    this.addWidget(lineOf(this.value));
    BoxPanel.setStretch(this.grid.widget, 1);
    this.link.subscribe(() => this.follow());
    notebook.disposed.connect(this.dispose, this);
    this.theme.observe(document.body, { attributeFilter: ["data-jp-theme-name"] });
    this.grid.takeTheme();
    if (first) this.pages.add({ ...first, row: 0, column: 0 });
    this.draw();
  }

  dispose(): void {
    if (this.isDisposed) return;
    this.theme.disconnect();
    super.dispose();
    void this.pages.close().then(this.disconnect);
  }

  protected onCloseRequest(): void {
    this.dispose();
  }

  protected onActivateRequest(): void {
    this.grid.widget.activate();
  }

  protected onAfterAttach(): void {
    this.watch();
  }

  protected onAfterShow(): void {
    this.watch();
  }

  protected onAfterHide(): void {
    this.watch();
  }

  private watch(): void {
    this.stamp = "";
    this.link.watch(this.isVisible, this.target.sandbox);
  }

  /** A new kernel has new sandboxes, so there it takes the one that the sidebar would show. */
  private follow(): void {
    if (this.isDisposed) return;
    const { kernel = "", sandbox } = this.link.state ?? {};
    if (sandbox && kernel !== this.target.kernel) {
      this.target = { ...this.target, kernel, sandbox: sandbox.key };
      this.hasRestarted = true;
    }
    const box = sandbox?.key === this.target.sandbox ? sandbox : null;
    const stamp = box ? `${kernel} ${box.version} ${box.calls.length > 0}` : "";
    if (box && stamp === this.stamp) return;
    this.stamp = stamp;
    if (box) this.pages.doubt();
    else if (sandbox || this.link.presence === "gone") this.pages.forget();
    this.draw();
  }

  private draw(): void {
    if (this.isDisposed) return;
    this.grid.draw();
    this.drawLines();
  }

  private drawLines(): void {
    const { pages, grid, target } = this;
    const { latest } = pages;
    this.hasRestarted &&= !latest;
    const box = this.link.state?.sandbox?.choices.find(({ key }) => key === target.sandbox);
    this.title.caption = `${target.name}, in the sandbox of ${box?.name ?? this.notebook.title.label}`;
    this.about.textContent =
      target.name + (latest ? `: ${shape(latest.rows, latest.columns)}` : "");
    this.status.textContent = this.status.title = this.note();
    const text = grid.cursor && pages.cell(grid.cursor.row, grid.cursor.column);
    this.value.textContent = this.value.title = text ?? (latest ? HINT : "");
  }

  private note(): string {
    const { state, presence } = this.link;
    if (!state?.sandbox)
      return this.pages.latest ? "" : (state?.problem ?? WITHOUT_A_KERNEL[presence]);
    if (state.sandbox.key !== this.target.sandbox) return "Its sandbox no longer exists.";
    if (!this.pages.isGone) return this.pages.note;
    return this.hasRestarted
      ? "The kernel has restarted, so this variable is gone. Run its cell again."
      : "This variable is gone, or is no longer a table.";
  }
}

/** A new link takes longer to connect than this takes to come. */
async function firstPage(link: Link, { name, sandbox }: Target): Promise<Page | undefined> {
  const reply = await Promise.race([
    link.request<PageReply>("page", { name }, { sandbox }).catch(() => undefined),
    new Promise<undefined>((resolve) => window.setTimeout(resolve, FIRST_PAGE_WAIT)),
  ]);
  return reply && "rows" in reply ? reply : undefined;
}

/** Returns what opens the tables of a notebook. */
export function addTables(
  app: JupyterFrontEnd,
  notebooks: INotebookTracker,
  restorer: ILayoutRestorer | null,
): (panel: NotebookPanel) => OpenTable {
  const tabs = new WidgetTracker<TableTab>({ namespace: "nb-sandbox-tables" });
  const open = async (notebook: NotebookPanel, target: Target, opener?: Link) => {
    let tab = tabs.find(
      (each) =>
        each.notebook === notebook &&
        each.target.sandbox === target.sandbox &&
        each.target.name === target.name,
    );
    if (!tab) {
      const [lumino, first] = await Promise.all([
        import("@lumino/datagrid"),
        opener && firstPage(opener, target),
      ]);
      tab = new TableTab(lumino, notebook, target, first);
      // The grid sizes its columns in a microtask, and paints for each once it is on show.
      await Promise.resolve();
      // Notebook's main area holds only the notebook, and older versions have no area below it.
      for (const area of ["main", "down", "left"]) {
        if (!tab.parent) app.shell.add(tab, area);
      }
      await tabs.add(tab);
    }
    app.shell.activateById(tab.id);
  };
  app.commands.addCommand(COMMAND, {
    label: "Open a Sandbox's Variable as a Table",
    execute: ({ path, ...target }) => {
      const notebook = notebooks.find((each) => each.context.path === path);
      return notebook && open(notebook, target as Target);
    },
  });
  void restorer?.restore(tabs, {
    command: COMMAND,
    args: ({ notebook, target }) => ({ path: notebook.context.path, ...target }),
    name: ({ notebook, target }) => `${notebook.context.path} ${target.sandbox} ${target.name}`,
    when: notebooks.restored,
  });
  return (notebook) => (target, link) => open(notebook, target, link);
}
