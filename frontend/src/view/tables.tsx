/** The tabs that are only read. */
import { useRef } from "preact/hooks";

import { type Actions, useListing } from "./actions";
import { Resume } from "./earlier";
import { counted, duration, size, timeOfDay } from "./formats";
import { Badge, Empty, NOT_RUNNING, Table } from "./parts";

type Props = { actions: Actions };

interface VariableList {
  rows: string[][];
  total: number;
}

export function Variables({ actions }: Props) {
  const { value, error } = useListing<VariableList | { busy: true }>(actions, "variables");
  const known = useRef<VariableList | null>(null);
  if (value && "rows" in value) known.current = value;
  if (!actions.box.live) known.current = null;
  const list = known.current;
  if (!actions.box.live) return <Empty>{NOT_RUNNING}</Empty>;
  if (error || !list) return <Empty>{error || "They are listed when Python is idle."}</Empty>;
  return (
    <>
      {value !== list && <div class="nbs-note-line">Python is busy. These are the last known.</div>}
      {list.total > list.rows.length && (
        <div class="nbs-note-line">
          The first {list.rows.length} of {counted(list.total, "variable")}.
        </div>
      )}
      <Table
        columns={{ Name: "code", Type: "dim", Value: "code wide" }}
        rows={list.rows}
        empty="No variables yet."
      />
    </>
  );
}

export function Environment({ actions }: Props) {
  const { box } = actions;
  const rows = box.live ? [[<span class="nbs-dim">cwd</span>, box.cwd], ...box.env] : [];
  return (
    <>
      {box.resumable && !box.earlier && (
        <div class="nbs-row nbs-bar">
          <Resume actions={actions} />
        </div>
      )}
      <Table columns={{ Name: "code", Value: "code wide" }} rows={rows} empty={NOT_RUNNING} />
    </>
  );
}

export function History({ actions: { box } }: Props) {
  return (
    <Table
      columns={{ Ended: "dim extra", Kind: "dim extra", Code: "code cut", Result: "", Took: "end" }}
      rows={box.history.map((entry) => [
        timeOfDay(entry.ended),
        entry.kind,
        <span title={entry.lines.join("\n")}>{entry.lines.join(" ↵ ")}</span>,
        <Badge good={entry.result === "ok"}>{entry.result}</Badge>,
        duration(entry.elapsed),
      ])}
      empty="Nothing has run yet."
    />
  );
}

export function Network({ actions: { box } }: Props) {
  return (
    <Table
      columns={{ Time: "dim extra", Host: "wide", Result: "", "Out / in": "end" }}
      rows={box.traffic.map((visit) => [
        timeOfDay(visit.time),
        <>
          <div class="nbs-code">{visit.host}</div>
          <div class="nbs-dim">{visit.reason}</div>
        </>,
        <Badge good={visit.allowed}>{visit.allowed ? "allowed" : "blocked"}</Badge>,
        visit.allowed && `${size(visit.sent)} / ${size(visit.received)}`,
      ])}
      empty={
        box.engineNetwork
          ? "The sandbox is on the engine's own network, whose traffic is not seen here."
          : "No connection has been asked for."
      }
    />
  );
}
