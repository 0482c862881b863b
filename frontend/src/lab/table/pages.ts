/** The pages of one variable that have been read, and the reading of those that come into view. */
import { type Link, messageOf } from "../../link";
import type { Page, PageColumn, PageReply } from "../../protocol";
import { timeOfDay } from "../../view/formats";

/** A page begins this far before the first cell that it is read for. */
const MARGIN = { rows: 25, columns: 3 };
const MAX_PAGES = 40;
/** Milliseconds between two tries while Python is busy, and after which a wait is told of. */
const [BUSY_INTERVAL, SLOW] = [500, 300];

export interface Sort {
  /** The levels of the index count back from -1. */
  column: number;
  descending: boolean;
}

/** The first and last of each, both included. */
export interface InView {
  rows: [number, number];
  columns: [number, number];
}

interface Placed extends Page {
  row: number;
  column: number;
}

function columnsOf({ index, body, column }: Placed): [number, PageColumn][] {
  return [...index, ...body].map((each, at) => [
    at - index.length + (at < index.length ? 0 : column),
    each,
  ]);
}

/** It has at most one request under way, so a long scroll asks only for where it has got to. */
export class Pages {
  /** The order that was asked for. */
  sort: Sort | null = null;
  /** What the person must know about the values on show. */
  note = "";
  isGone = false;
  private pages: Placed[] = [];
  /** Why the pages must be read again. They stay on show until then. */
  private stale: "" | "order" | "values" = "values";
  private turn = 0;
  private isReading = false;
  private hasFailed = false;
  /** The note while nothing is amiss. It lasts until the next change or sort. */
  private remark = "";
  private retry = 0;

  constructor(
    private readonly link: Link,
    private readonly name: string,
    private readonly inView: () => InView | null,
    private readonly onChange: () => void,
  ) {}

  get latest(): Page | undefined {
    return this.pages[0];
  }

  get latestColumns(): [number, PageColumn][] {
    return this.pages[0] ? columnsOf(this.pages[0]) : [];
  }

  /** Whether the values on show are in the order that was asked for. */
  get isSorted(): boolean {
    return this.sort !== null && this.stale !== "order";
  }

  heading(column: number): PageColumn | undefined {
    if (column < 0) return this.latest?.index.at(column);
    const page = this.pages.find((each) => each.body[column - each.column]);
    return page?.body[column - page.column];
  }

  cell(row: number, column: number): string | undefined {
    for (const page of this.pages) {
      const found = column < 0 ? page.index.at(column) : page.body[column - page.column];
      const text = found?.cells[row - page.row];
      if (text !== undefined) return text;
    }
    return undefined;
  }

  /** Ascending, then descending, then as it is. */
  sortBy(column: number): void {
    const again = this.sort?.column === column;
    this.sort = again && this.sort?.descending ? null : { column, descending: again };
    this.note = this.remark = "";
    this.doubt("order");
    this.onChange();
  }

  doubt(why: "order" | "values" = "values"): void {
    if (this.stale !== "order") this.stale = why;
    this.hasFailed = false;
    this.turn += 1;
    void this.read();
  }

  forget(): void {
    [this.pages, this.stale, this.isGone] = [[], "values", false];
    this.note = this.remark = "";
    this.turn += 1;
  }

  /** An unsorted page lets the sandbox drop the order that it keeps. */
  async close(): Promise<void> {
    window.clearTimeout(this.retry);
    if (this.sort) await this.request(0, 0, null).catch(() => undefined);
  }

  async read(): Promise<void> {
    const place = this.isReading || this.hasFailed ? null : this.lacking();
    if (!place) return;
    const turn = this.turn;
    window.clearTimeout(this.retry);
    this.isReading = true;
    const slow = window.setTimeout(() => {
      this.note = this.sort ? "Sorting…" : "Reading…";
      this.onChange();
    }, SLOW);
    const reply = await this.request(place.row, place.column, this.sort).catch(messageOf);
    window.clearTimeout(slow);
    this.isReading = false;
    if (turn === this.turn) this.take(reply, place);
    this.onChange();
    void this.read();
  }

  private request(row: number, column: number, sort: Sort | null): Promise<PageReply> {
    const args = { name: this.name, row, column, sort: sort?.column, descending: sort?.descending };
    return this.link.request("page", args, { sandbox: this.link.state?.sandbox?.key });
  }

  private lacking(): { row: number; column: number } | null {
    const view = this.inView();
    if (!view) return null;
    const before = (row: number, column: number) => ({
      row: Math.max(row - MARGIN.rows, 0),
      column: Math.max(column - MARGIN.columns, 0),
    });
    if (this.stale) return before(view.rows[0], view.columns[0]);
    // A table with no columns still has an index, which is column -1.
    const [first, last] = view.columns;
    for (let column = Math.min(first, last); column <= last; column++) {
      if (!this.heading(column)) return before(view.rows[0], column);
      for (let row = view.rows[0]; row <= view.rows[1]; row++) {
        if (this.cell(row, column) === undefined) return before(row, column);
      }
    }
    return null;
  }

  private take(reply: PageReply | string, place: { row: number; column: number }): void {
    if (typeof reply === "string") {
      [this.note, this.hasFailed] = [reply, true];
    } else if ("busy" in reply) {
      this.note = `Python is busy.${this.latest ? " These values are the last known." : ""}`;
      this.hasFailed = true;
      this.retry = window.setTimeout(() => this.doubt(), BUSY_INTERVAL);
    } else if ("gone" in reply) {
      this.forget();
      [this.isGone, this.hasFailed] = [true, true];
    } else if ("unsorted" in reply) {
      [this.sort, this.stale] = [null, "order"];
      this.remark = `It can't be sorted by that column. ${reply.unsorted}`;
    } else {
      this.add({ ...reply, ...place });
    }
  }

  add(page: Placed): void {
    const { latest, stale } = this;
    const isResized = latest && (latest.rows !== page.rows || latest.columns !== page.columns);
    if (isResized || (stale === "values" && this.differs(page))) {
      this.remark = `It changed, and was read again at ${timeOfDay(Date.now() / 1000)}.`;
    }
    this.note = this.remark;
    this.pages = [page, ...(stale || isResized ? [] : this.pages)].slice(0, MAX_PAGES);
    [this.stale, this.isGone] = ["", false];
    // A sandbox that answers with less than was asked for must not be asked for ever.
    const next = this.lacking();
    this.hasFailed = !stale && !isResized && next?.row === page.row && next.column === page.column;
  }

  private differs(page: Placed): boolean {
    return columnsOf(page).some(([column, { name, dtype, cells }]) => {
      const known = this.heading(column);
      if (known && (known.name !== name || known.dtype !== dtype)) return true;
      return cells.some((text, row) => (this.cell(page.row + row, column) ?? text) !== text);
    });
  }
}
