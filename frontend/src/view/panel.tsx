/** The one view, which both the sidebar and `%sandbox panel` draw. */
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useReducer, useState } from "preact/hooks";

import type { Link } from "../link";
import type { Sandbox } from "../protocol";
import { type OpenTable, useActions } from "./actions";
import { Attention } from "./attention";
import { Earlier } from "./earlier";
import { Footer, Reports } from "./footer";
import { Header } from "./header";
import style from "./panel.css";
import { Empty } from "./parts";
import { Tabs } from "./tabs";

const WITHOUT_A_SANDBOX = {
  connecting: "Connecting to the kernel…",
  connected: "Waiting for the kernel…",
  absent: "Waiting for the notebook's kernel, which must be a Python that has nb-sandbox.",
  gone: "The kernel has restarted or can't be reached, so there is no sandbox to show.",
  mismatch: "The kernel has another version of nb-sandbox than Jupyter. Upgrade both.",
};

type Place = "sidebar" | "output";

export function Frame({ place, children }: { place: Place; children: ComponentChildren }) {
  return (
    <div class={`nbs-panel nbs-in-${place} tex2jax_ignore mathjax_ignore`}>
      <style>{style}</style>
      {children}
    </div>
  );
}

interface Props {
  link: Link;
  place: Place;
  /** It then shows no other kernel than that one. */
  kernel?: string;
  openTable?: OpenTable;
}

export function Panel({ link, place, kernel, openTable }: Props) {
  const [, redraw] = useReducer<number, undefined>((count) => count + 1, 0);
  const [tab, showTab] = useState("");
  const setTab = (title: string) => {
    link.dropPlainReports();
    showTab(title);
  };
  useLayoutEffect(() => link.subscribe(() => redraw(undefined)), [link]);
  const { state, presence } = link;
  const isOther = kernel !== undefined && (state ? state.kernel !== kernel : presence === "absent");
  const box = isOther ? undefined : state?.sandbox;
  const why = isOther ? "gone" : presence;
  return (
    <Frame place={place}>
      {box ? (
        <Shown key={`${state?.kernel} ${box.key}`} {...{ link, box, tab, setTab, openTable }} />
      ) : (
        <>
          <Empty>
            {(!isOther && state?.problem) || WITHOUT_A_SANDBOX[why]}
            {why === "gone" && place === "output" && " Run this cell again."}
          </Empty>
          {link.reports.some((each) => each.text) && <Reports link={link} atRest="" />}
        </>
      )}
    </Frame>
  );
}

function Shown(props: {
  link: Link;
  box: Sandbox;
  tab: string;
  setTab: (tab: string) => void;
  openTable?: OpenTable;
}) {
  const actions = useActions(props.link, props.box, props.openTable);
  return (
    <>
      <Header actions={actions} />
      <Attention actions={actions} setTab={props.setTab} />
      <Earlier actions={actions} setTab={props.setTab} />
      <Tabs actions={actions} tab={props.tab} setTab={props.setTab} />
      <Footer actions={actions} />
    </>
  );
}
