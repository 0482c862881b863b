/**
 * The mark and the buttons of a cell that ran in a sandbox.
 *
 * Both come from the kernel's own record, and lie outside the output area. So neither a cell's
 * output nor a saved notebook can make one.
 */
import { Notification } from "@jupyterlab/apputils";
import { CodeCell } from "@jupyterlab/cells";
import { NotebookActions } from "@jupyterlab/notebook";
import { type PanelLayout, Widget } from "@lumino/widgets";
import { render } from "preact";
import { useState } from "preact/hooks";

import { Declined, messageOf } from "../link";
import type { CellRun, Said } from "../protocol";
import { timeAgainstLimit } from "../view/formats";
import { ask } from "./ask";
import { headerOf } from "./header";
import type { NotebookModel } from "./model";

interface Decoration {
  run: CellRun;
  mark: HTMLElement;
  bar: Widget;
}

export class CellMarks {
  private readonly decorations = new WeakMap<CodeCell, Decoration>();
  private isDue = false;

  constructor(private readonly model: NotebookModel) {
    const { panel, link } = model;
    const draw = () => this.draw();
    const onRun = (_: unknown, { notebook }: { notebook: unknown }) => {
      if (notebook === panel.content) draw();
    };
    const leave = link.subscribe(draw);
    NotebookActions.executed.connect(onRun);
    panel.content.cellInViewportChanged.connect(draw);
    panel.disposed.connect(() => {
      leave();
      NotebookActions.executed.disconnect(onRun);
    });
  }

  private draw(): void {
    const { panel, link } = this.model;
    const runs = new Map(link.state?.cells.map((run) => [run.id, run]));
    for (const cell of panel.content.widgets) {
      if (!(cell instanceof CodeCell) || cell.isPlaceholder()) continue;
      const earlier = this.decorations.get(cell)?.run;
      // The mark of an ended kernel's cell stays with its output, and its buttons go.
      const run =
        runs.get(cell.model.id) ?? (earlier && { ...earlier, running: false, offers: [] });
      if (!run) continue;
      const isStale = !runs.has(run.id) && cell.model.executionCount === null;
      const shown = isStale ? { ...run, count: -1 } : run;
      const isCurrent = shown.running || shown.count === cell.model.executionCount;
      if (isCurrent || earlier) this.decorate(cell, shown, isCurrent);
    }
  }

  private decorate(cell: CodeCell, run: CellRun, isCurrent: boolean): void {
    const decoration = this.decorations.get(cell) ?? this.attach(cell, run);
    const { mark, bar } = decoration;
    const hasSameOffers = JSON.stringify(decoration.run.offers) === JSON.stringify(run.offers);
    const hasOffers = isCurrent && run.offers.length > 0;
    const text = run.running && run.clock ? `sandbox · ${timeAgainstLimit(run.clock)}` : "sandbox";
    decoration.run = run;
    cell.toggleClass("nbs-sandboxed", isCurrent);
    mark.hidden = !isCurrent;
    if (mark.textContent !== text) mark.textContent = text;
    if (hasSameOffers && bar.isHidden === !hasOffers) return;
    bar.setHidden(!hasOffers);
    render(hasOffers ? <Offers model={this.model} cell={cell} run={run} /> : null, bar.node);
  }

  private attach(cell: CodeCell, run: CellRun): Decoration {
    const mark = document.createElement("span");
    mark.className = "nbs-cell-mark";
    mark.title = "This cell ran in a sandbox";
    cell.inputArea?.parent?.node.append(mark);
    const bar = new Widget();
    bar.addClass("nbs-offers");
    bar.hide();
    (cell.layout as PanelLayout).addWidget(bar);
    cell.model.stateChanged.connect((_, { name }) => name === "executionCount" && this.drawSoon());
    const decoration = { run, mark, bar };
    this.decorations.set(cell, decoration);
    return decoration;
  }

  private drawSoon(): void {
    if (this.isDue) return;
    this.isDue = true;
    queueMicrotask(() => {
      this.isDue = false;
      if (!this.model.panel.isDisposed) this.draw();
    });
  }
}

function Offers({ model, cell, run }: { model: NotebookModel; cell: CodeCell; run: CellRun }) {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState("");
  const take = async (key: string) => {
    setBusy(true);
    setError("");
    try {
      const args = { cell: run.id, key };
      const said = await model.link.request<Said & { header: string }>("take_offer", args, { ask });
      if (said.text) Notification.info(said.text, { autoClose: 8000 });
      const source = cell.model.sharedModel;
      const header = headerOf(source.getSource());
      // A cell that was edited to run on the host meanwhile is not run for the person.
      if (!header && model.needsHeader) return;
      if (said.header) source.updateSource(0, header.length, `${said.header}\n`);
      const { content, sessionContext } = model.panel;
      content.deselectAll();
      content.activeCellIndex = content.widgets.indexOf(cell);
      if (content.activeCell === cell) void NotebookActions.run(content, sessionContext);
    } catch (error) {
      if (!(error instanceof Declined)) setError(messageOf(error));
    } finally {
      setBusy(false);
    }
  };
  return (
    <>
      {run.offers.map(({ key, label }) => (
        <button
          key={key}
          type="button"
          class="jp-mod-styled jp-mod-accept"
          disabled={busy}
          onClick={() => take(key)}
        >
          {label} and run again
        </button>
      ))}
      <span role="status" class={error ? "nbs-failed" : ""}>
        {busy ? "Working…" : error}
      </span>
    </>
  );
}
