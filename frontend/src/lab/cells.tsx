/**
 * The mark, the buttons and the open question of a cell that ran in a sandbox.
 *
 * They lie outside the output area, so neither a cell's output nor a saved notebook can make one.
 */
import { type Cell, CodeCell } from "@jupyterlab/cells";
import { NotebookActions } from "@jupyterlab/notebook";
import { type PanelLayout, Widget } from "@lumino/widgets";
import { render } from "preact";

import type { CellRun } from "../protocol";
import { Bar, Mark } from "./buttons";
import { isMarked, markByReply, unmark } from "./marks";
import type { NotebookModel } from "./model";

interface Decoration {
  mark: HTMLElement;
  bar: Widget;
  /** What the two show. */
  drawn: string;
  /** The key of the question that was scrolled to. */
  asked?: string;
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
    cell.toggleClass("nbs-sandboxed", hasMark);
    mark.hidden = !hasMark;
    const content = JSON.stringify(run ?? null);
    if (decoration.drawn === content) return;
    decoration.drawn = content;
    render(<Mark model={this.model} run={run} />, mark);
    render(run ? <Bar model={this.model} cell={cell} run={run} /> : null, bar.node);
    if (run?.question && run.question.key !== decoration.asked) {
      decoration.asked = run.question.key;
      void this.model.panel.content.scrollToCell(cell, "end");
    }
  }

  private attach(cell: CodeCell): Decoration {
    const mark = document.createElement("span");
    mark.className = "nbs-cell-mark";
    mark.title = "This cell's output came from a sandbox";
    cell.inputArea?.parent?.node.append(mark);
    const bar = new Widget();
    bar.addClass("nbs-offers");
    (cell.layout as PanelLayout).addWidget(bar);
    const decoration = { mark, bar, drawn: "" };
    this.decorations.set(cell, decoration);
    return decoration;
  }
}

function isPrompt(widget: Widget): boolean {
  return widget.hasClass("jp-OutputArea-stdin-item");
}
