/**
 * Lumino's grid draws each cell on a buffer, and copies it to the screen before it draws the next.
 * With no GPU each copy snapshots the whole buffer, and a page takes a second. This makes one copy.
 *
 * It is the one use of the grid's private methods. Without them the grid works, only more slowly.
 */
import type { DataGrid } from "@lumino/datagrid";

type Blit = (source: HTMLCanvasElement, ...place: number[]) => void;

interface Private {
  _drawCells?: (region: unknown) => void;
  _blitContent?: Blit;
}

export function joinBlits(grid: DataGrid): void {
  const inner = grid as unknown as Private;
  const { _drawCells: drawCells, _blitContent: blit } = inner;
  if (!drawCells || blit?.length !== 7) {
    return console.warn("nb-sandbox doesn't know this version's grid, so tables may be slow.");
  }
  inner._drawCells = (region) => {
    let buffer: HTMLCanvasElement | undefined;
    let [left, top, right, bottom] = [Infinity, Infinity, 0, 0];
    inner._blitContent = (source, x = 0, y = 0, width = 0, height = 0) => {
      buffer = source;
      [left, top] = [Math.min(left, x), Math.min(top, y)];
      [right, bottom] = [Math.max(right, x + width), Math.max(bottom, y + height)];
    };
    try {
      drawCells.call(grid, region);
    } finally {
      inner._blitContent = blit;
    }
    if (buffer) blit.call(grid, buffer, left, top, right - left, bottom - top, left, top);
  };
}
