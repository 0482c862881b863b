import { useRef, useState } from "preact/hooks";

import type { PageReply } from "../protocol";
import { type Actions, useListing } from "./actions";
import { counted, shape } from "./formats";
import { Button, Empty, NOT_RUNNING, Table } from "./parts";

type Row = [name: string, type: string, summary: string, isTable: boolean];

const modulesLast = (a: Row, b: Row) => Number(a[1] === "module") - Number(b[1] === "module");

interface VariableList {
  rows: Row[];
  total: number;
}

export function Variables({ actions }: { actions: Actions }) {
  const { box, link, openTable } = actions;
  const { value, error } = useListing<VariableList | { busy: true }>(actions, "variables");
  const [shown, show] = useState("");
  const known = useRef<VariableList | null>(null);
  if (value && "rows" in value) known.current = value;
  if (!box.live) known.current = null;
  const list = known.current;
  if (!box.live) return <Empty>{NOT_RUNNING}</Empty>;
  if (shown) return <FirstPage actions={actions} name={shown} close={() => show("")} />;
  if (error || !list) return <Empty>{error || "They are listed when Python is idle."}</Empty>;
  const open = (name: string) =>
    openTable
      ? openTable({ kernel: link.state?.kernel ?? "", sandbox: box.key, name }, link)
      : show(name);
  return (
    <>
      {value !== list && <div class="nbs-note-line">Python is busy. These are the last known.</div>}
      {list.total > list.rows.length && (
        <div class="nbs-note-line">
          The first {list.rows.length} of {counted(list.total, "variable")}.
        </div>
      )}
      <ul class="nbs-list nbs-variables">
        {[...list.rows].sort(modulesLast).map(([name, type, summary, isTable]) => (
          <li>
            {isTable ? (
              <Button
                instant
                class="nbs-link nbs-line"
                title="Open it as a table"
                onClick={() => open(name)}
              >
                <b class="nbs-code">{name}</b>
              </Button>
            ) : (
              <b class="nbs-code nbs-line" title={name}>
                {name}
              </b>
            )}
            <span class="nbs-dim nbs-line">{type}</span>
            <span class="nbs-code nbs-line" title={summary}>
              {summary}
            </span>
          </li>
        ))}
      </ul>
      {!list.total && <Empty>No variables yet.</Empty>}
    </>
  );
}

/** In place of the grid, which only the extension has. */
function FirstPage({
  actions,
  name,
  close,
}: {
  actions: Actions;
  name: string;
  close: () => void;
}) {
  const { value, error } = useListing<PageReply>(actions, "page", { name });
  const page = value && "rows" in value ? value : null;
  const columns = page ? [...page.index, ...page.body] : [];
  const rows = columns[0]?.cells.map((_, row) => columns.map(({ cells }) => cells[row])) ?? [];
  const why = value && ("busy" in value ? "Python is busy." : `There is no table ${name} now.`);
  return (
    <>
      <div class="nbs-row nbs-bar">
        <Button instant onClick={close}>
          Back
        </Button>
        {page && (
          <span class="nbs-place">
            <b class="nbs-code">{name}</b>: the first {shape(rows.length, page.body.length)}, of{" "}
            {shape(page.rows, page.columns)}. The sidebar of JupyterLab opens it whole.
          </span>
        )}
      </div>
      <Table
        columns={columns.map((each) => [
          `${each.name}\n${each.dtype}`,
          each.isNumber ? "code end" : "code",
        ])}
        rows={rows}
        empty={page ? "It has no rows." : error || why || ""}
      />
    </>
  );
}
