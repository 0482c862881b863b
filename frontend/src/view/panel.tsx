/** The one view, which both the sidebar and `%sandbox panel` draw. */
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useReducer, useState } from "preact/hooks";

import type { Link } from "../link";
import type { Sandbox } from "../protocol";
import { useActions } from "./actions";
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

/** With `kernel`, it shows no other kernel than that one. */
export function Panel({ link, place, kernel }: { link: Link; place: Place; kernel?: string }) {
  const [, redraw] = useReducer<number, undefined>((count) => count + 1, 0);
  const [tab, showTab] = useState("Settings");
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
        <Shown key={`${state?.kernel} ${box.key}`} {...{ link, box, tab, setTab }} />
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

function Shown(props: { link: Link; box: Sandbox; tab: string; setTab: (tab: string) => void }) {
  const actions = useActions(props.link, props.box);
  return (
    <>
      <Header actions={actions} />
      <Earlier actions={actions} setTab={props.setTab} />
      <Tabs actions={actions} tab={props.tab} setTab={props.setTab} />
      <Footer actions={actions} />
    </>
  );
}
