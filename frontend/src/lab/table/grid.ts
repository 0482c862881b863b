/** JupyterLab's data grid, drawn from `Pages`. */
import type * as Lumino from "@lumino/datagrid";

import { joinBlits } from "./blits";
import type { InView, Pages } from "./pages";

const ROW = 22;
/** Rows or columns. Far beyond it, the grid's pixels are no longer exact numbers. */
const MOST = 1e12;
/** The width of a character, and the limits of a column's width, in pixels. */
const [LETTER, NARROWEST, WIDEST] = [7.3, 56, 320];

export class Grid {
  readonly widget: Lumino.DataGrid;
  private readonly model: Lumino.DataModel & { tell(change: Lumino.DataModel.ChangedArgs): void };
  private size = { rows: 0, columns: 0, levels: 0 };
  /** The width that each column was given here. */
  private readonly fitted = new Map<number, number>();
  private isDue = false;
  private drawn = "";

  /** `lumino` is loaded on first use, as in JupyterLab itself. */
  constructor(
    private readonly lumino: typeof Lumino,
    private readonly pages: Pages,
    onCursor: () => void,
  ) {
    const size = () => this.size;
    const text = this.text.bind(this);
    this.model = new (class extends lumino.DataModel {
      rowCount = (region: string) => (region === "body" ? size().rows : 2);
      columnCount = (region: string) => (region === "body" ? size().columns : size().levels);
      data = text;
      tell = this.emitChanged;
    })();
    const defaultSizes = {
      rowHeight: ROW,
      columnWidth: 110,
      rowHeaderWidth: 80,
      columnHeaderHeight: ROW,
    };
    const grid = (this.widget = new lumino.DataGrid({ defaultSizes }));
    joinBlits(grid);
    grid.dataModel = this.model;
    grid.keyHandler = new lumino.BasicKeyHandler();
    grid.mouseHandler = new (class extends lumino.BasicMouseHandler {
      onMouseDown(_: Lumino.DataGrid, event: MouseEvent) {
        super.onMouseDown(grid, event);
        const { region, column } = grid.hitTest(event.clientX, event.clientY);
        if (event.button || this.pressData?.type.endsWith("resize")) return;
        if (region === "column-header") pages.sortBy(column);
        if (region === "corner-header") pages.sortBy(column - size().levels);
      }
    })();
    // One cell at a time, so that no copy holds cells that were never read.
    grid.selectionModel = new (class extends lumino.BasicSelectionModel {
      select({ r1, r2, c1, c2 }: Lumino.SelectionModel.SelectArgs) {
        if (r1 !== r2 || c1 !== c2) return;
        super.select({ r1, r2, c1, c2, cursorRow: r1, cursorColumn: c1, clear: "all" });
      }
    })({ dataModel: this.model });
    grid.selectionModel.changed.connect(onCursor);
    grid.node.addEventListener("keydown", ({ key }) => {
      if (key === "s" && this.cursor) pages.sortBy(this.cursor.column);
    });
  }

  get cursor(): { row: number; column: number } | null {
    const { cursorRow: row = -1, cursorColumn: column = -1 } = this.widget.selectionModel ?? {};
    return row < 0 ? null : { row, column };
  }

  get inView(): InView {
    const grid = this.widget;
    const span = (at: (offset: number) => number, from: number, length: number, count: number) => {
      const [first, last] = [at(from), at(from + length)];
      return [Math.max(first, 0), last < 0 ? count - 1 : last] as [number, number];
    };
    const { rows, columns } = this.size;
    return {
      rows: span((y) => grid.rowAt("body", y), grid.scrollY, grid.pageHeight, rows),
      columns: span((x) => grid.columnAt("body", x), grid.scrollX, grid.pageWidth, columns),
    };
  }

  /** After `pages` may have changed. Painting costs more than finding out. */
  draw(): void {
    const shown = JSON.stringify([this.pages.latest, this.pages.isSorted && this.pages.sort]);
    if (shown === this.drawn) return;
    this.drawn = shown;
    const { rows = 0, columns = 0, index = [] } = this.pages.latest ?? {};
    const size = {
      rows: Math.min(rows, MOST),
      columns: Math.min(columns, MOST),
      levels: index.length,
    };
    if (JSON.stringify(size) !== JSON.stringify(this.size)) {
      this.size = size;
      this.fitted.clear();
      this.model.tell({ type: "model-reset" });
    }
    this.fit();
    for (const region of ["body", "row-header", "column-header", "corner-header"] as const) {
      const rowSpan = this.model.rowCount(/^(body|row)/.test(region) ? "body" : "column-header");
      const columnSpan = this.model.columnCount(/^(body|col)/.test(region) ? "body" : "row-header");
      this.model.tell({ type: "cells-changed", region, row: 0, column: 0, rowSpan, columnSpan });
    }
  }

  /** A canvas can't follow the theme's variables by itself. */
  takeTheme(): void {
    const style = getComputedStyle(document.body);
    const of = (name: string) => style.getPropertyValue(`--jp-${name}`).trim();
    const line = "rgba(128, 128, 128, 0.25)";
    this.widget.style = {
      voidColor: of("layout-color0"),
      backgroundColor: of("layout-color0"),
      headerBackgroundColor: of("layout-color2"),
      gridLineColor: line,
      headerGridLineColor: line,
      cursorBorderColor: of("brand-color1"),
    };
    const isDtype = ({ region, row }: Lumino.CellRenderer.CellConfig) =>
      /^co/.test(region) && row === 1;
    const renderer = new this.lumino.TextRenderer({
      font: ({ region, row }) =>
        `${/^co/.test(region) && !row ? "bold " : ""}12px ${of("code-font-family")}`,
      textColor: (cell) => of(isDtype(cell) ? "ui-font-color2" : "ui-font-color1"),
      horizontalAlignment: ({ region, column }) =>
        this.pages.heading(this.place(region, column))?.isNumber ? "right" : "left",
      elideDirection: "right",
    });
    this.widget.cellRenderers = new this.lumino.RendererMap({}, renderer);
  }

  private place(region: string, column: number): number {
    return region === "row-header" || region === "corner-header"
      ? column - this.size.levels
      : column;
  }

  /** The grid asks only for what it paints, which is how a scroll or a resize is heard of. */
  private text(region: Lumino.DataModel.CellRegion, row: number, at: number): string {
    const { pages } = this;
    const column = this.place(region, at);
    if (region === "body" || region === "row-header") {
      return pages.cell(row, column) ?? this.lacks();
    }
    const heading = pages.heading(column);
    if (!heading) return this.lacks();
    const isSorted = pages.isSorted && pages.sort?.column === column;
    const arrow = isSorted ? (pages.sort?.descending ? "▼ " : "▲ ") : "";
    return row ? heading.dtype : arrow + heading.name;
  }

  private lacks(): string {
    if (!this.isDue) {
      this.isDue = true;
      queueMicrotask(() => {
        this.isDue = false;
        void this.pages.read();
      });
    }
    return "";
  }

  /** A column grows with what it shows, until the person gives it a width. */
  private fit(): void {
    const { levels } = this.size;
    for (const [column, { name, dtype, cells }] of this.pages.latestColumns) {
      const letters = Math.max(name.length + 2, dtype.length, ...cells.map((each) => each.length));
      const width = Math.min(Math.max(Math.ceil(letters * LETTER) + 20, NARROWEST), WIDEST);
      const [region, at] =
        column < 0 ? (["row-header", column + levels] as const) : (["body", column] as const);
      const given = this.fitted.get(column);
      if (given && (given >= width || given !== this.widget.columnSize(region, at))) continue;
      this.widget.resizeColumn(region, at, width);
      this.fitted.set(column, width);
    }
  }
}
