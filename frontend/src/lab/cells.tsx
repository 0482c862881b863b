/**
 * The mark, the buttons and the open question of a cell that ran in a sandbox.
 *
 * They lie outside the output area, so neither a cell's output nor a saved notebook can make one.
 */
import { Notification } from "@jupyterlab/apputils";
import { type Cell, CodeCell } from "@jupyterlab/cells";
import { NotebookActions } from "@jupyterlab/notebook";
import { type PanelLayout, Widget } from "@lumino/widgets";
import { render } from "preact";
import { useState } from "preact/hooks";

import { Declined, messageOf } from "../link";
import type { CellRun, Said } from "../protocol";
import { timeAgainstLimit } from "../view/formats";
import { ask } from "./ask";
import { headerOf } from "./header";
import { isMarked, markByReply, unmark } from "./marks";
import type { NotebookModel } from "./model";

interface Decoration {
  mark: HTMLElement;
  bar: Widget;
  /** What the bar shows. */
  drawn: string;
}

export class CellMarks {
  private readonly decorations = new WeakMap<CodeCell, Decoration>();
  private readonly followed = new WeakSet<CodeCell>();
  private isDue = false;

  constructor(private readonly model: NotebookModel) {
    const { panel, link } = model;
    const draw = () => this.drawSoon();
    const onRun = (_: unknown, { notebook, cell }: { notebook: unknown; cell: Cell }) => {
      if (notebook !== panel.content || !(cell instanceof CodeCell)) return;
      void markByReply(model, cell).then(draw);
      // Lab keeps a prompt whose question has timed out, and runs no cell until it is answered.
      for (const prompt of cell.outputArea.widgets.filter(isPrompt)) {
        prompt.dispose();
        panel.sessionContext.session?.kernel?.removeInputGuard();
      }
    };
    const leave = link.subscribe(draw);
    model.onChoice = draw;
    NotebookActions.executed.connect(onRun);
    panel.content.cellInViewportChanged.connect(draw);
    panel.context.model.cells.changed.connect(draw);
    panel.disposed.connect(() => {
      leave();
      NotebookActions.executed.disconnect(onRun);
    });
  }

  private drawSoon(): void {
    if (this.isDue) return;
    this.isDue = true;
    queueMicrotask(() => {
      this.isDue = false;
      if (!this.model.panel.isDisposed) this.draw();
    });
  }

  private draw(): void {
    const { panel, link, choice } = this.model;
    const runs = new Map(link.state?.cells.map((run) => [run.id, run]));
    for (const cell of panel.content.widgets) {
      if (!(cell instanceof CodeCell)) continue;
      this.follow(cell);
      const run = runs.get(cell.model.id);
      const hasMark = Boolean(run?.running) || isMarked(cell.model, choice.stamp);
      if (!cell.isPlaceholder() && (hasMark || this.decorations.has(cell))) {
        this.decorate(cell, hasMark, hasMark ? run : undefined);
      }
    }
  }

  /** Whoever clears a cell or runs it again, here or in a shared document, ends its mark. */
  private follow(cell: CodeCell): void {
    if (this.followed.has(cell)) return;
    this.followed.add(cell);
    const { model } = cell;
    model.metadataChanged.connect(() => this.drawSoon());
    model.stateChanged.connect((_, { name, newValue }) => {
      if (name !== "executionCount") return;
      if (newValue === null) unmark(model);
      this.drawSoon();
    });
  }

  private decorate(cell: CodeCell, hasMark: boolean, run?: CellRun): void {
    const decoration = this.decorations.get(cell) ?? this.attach(cell);
    const { mark, bar } = decoration;
    const text = run?.running && run.clock ? `sandbox · ${timeAgainstLimit(run.clock)}` : "sandbox";
    cell.toggleClass("nbs-sandboxed", hasMark);
    mark.hidden = !hasMark;
    if (mark.textContent !== text) mark.textContent = text;
    const content = run?.question ?? (run?.offers.length ? run.offers : null);
    if (decoration.drawn === JSON.stringify(content)) return;
    decoration.drawn = JSON.stringify(content);
    bar.setHidden(!content);
    const Bar = run?.question ? Asking : Offers;
    render(run && content ? <Bar model={this.model} cell={cell} run={run} /> : null, bar.node);
    if (run?.question) void this.model.panel.content.scrollToCell(cell, "end");
  }

  private attach(cell: CodeCell): Decoration {
    const mark = document.createElement("span");
    mark.className = "nbs-cell-mark";
    mark.title = "This cell's output came from a sandbox";
    cell.inputArea?.parent?.node.append(mark);
    const bar = new Widget();
    bar.addClass("nbs-offers");
    bar.hide();
    (cell.layout as PanelLayout).addWidget(bar);
    const decoration = { mark, bar, drawn: "null" };
    this.decorations.set(cell, decoration);
    return decoration;
  }
}

function isPrompt(widget: Widget): boolean {
  return widget.hasClass("jp-OutputArea-stdin-item");
}

interface BarProps {
  model: NotebookModel;
  cell: CodeCell;
  run: CellRun;
}

function Asking({ model, run }: BarProps) {
  const answer = (agrees: boolean) =>
    model.link
      .request("answer", { cell: run.id, key: run.question?.key, agrees })
      .catch((error: unknown) => Notification.warning(messageOf(error)));
  return (
    <>
      <div class="nbs-question" role="alert">
        nb-sandbox asks: {run.question?.text}
      </div>
      <button type="button" class="jp-mod-styled jp-mod-reject" onClick={() => answer(false)}>
        Refuse
      </button>
      <button type="button" class="jp-mod-styled jp-mod-warn" onClick={() => answer(true)}>
        Allow
      </button>
    </>
  );
}

function Offers({ model, cell, run }: BarProps) {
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
