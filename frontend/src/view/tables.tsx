/** The parts that are only read. */
import type { Actions } from "./actions";
import { Resume } from "./earlier";
import { size, timeOfDay } from "./formats";
import { Badge, Table } from "./parts";

type Props = { actions: Actions };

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
      <Table
        columns={{ Name: "code", Value: "code wide" }}
        rows={rows}
        empty="Its cwd and env are listed while it runs."
      />
    </>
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
        <Badge tone={visit.allowed ? "on" : "bad"}>{visit.allowed ? "allowed" : "blocked"}</Badge>,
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
