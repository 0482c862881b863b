import { useLayoutEffect, useRef } from "preact/hooks";

import type { Actions } from "./actions";
import { Changes } from "./changes";
import { Checkpoints } from "./checkpoints";
import { Files } from "./files";
import { History } from "./history";
import { Jobs } from "./jobs";
import { Section } from "./parts";
import { Run } from "./run";
import { Settings } from "./settings";
import { Environment, Network } from "./tables";
import { Variables } from "./variables";

/** A tab's parts, by their titles. */
const PAGES: Record<string, Record<string, typeof Files>> = {
  Settings: { Settings },
  Variables: { Python: Variables, Checkpoints, Environment },
  Files: { Files },
  Changes: { Changes },
  Activity: { Jobs, History, Network },
};
const OF_A_LEFT_ONE = { Activity: { History, Network }, Files: { Files }, Changes: { Changes } };
const OF_AN_ATTACHED_ONE = {
  ...OF_A_LEFT_ONE,
  Activity: { History, Jobs, Network },
  Settings: { Settings },
};

export function Tabs(props: { actions: Actions; tab: string; setTab: (tab: string) => void }) {
  const { actions, setTab } = props;
  const { attached, left } = actions.box;
  const pages: typeof PAGES = left ? OF_A_LEFT_ONE : attached ? OF_AN_ATTACHED_ONE : PAGES;
  const titles = Object.keys(pages);
  const tab = titles.includes(props.tab) ? props.tab : (titles[0] ?? "");
  const parts = Object.entries(pages[tab] ?? {});
  const page = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    page.current?.scrollTo(0, 0);
  }, [tab]);
  const onKeyDown = (event: KeyboardEvent) => {
    const at = titles.indexOf(tab);
    const wanted = { ArrowRight: at + 1, ArrowLeft: at - 1, Home: 0, End: -1 }[event.key];
    if (wanted === undefined) return;
    event.preventDefault();
    const index = (wanted + titles.length) % titles.length;
    ((event.currentTarget as HTMLElement).children[index] as HTMLElement).focus();
    setTab(titles[index] ?? tab);
  };
  return (
    <>
      <div class="nbs-tabs" role="tablist" onKeyDown={onKeyDown}>
        {titles.map((title) => (
          <button
            type="button"
            role="tab"
            aria-selected={title === tab}
            tabIndex={title === tab ? 0 : -1}
            onClick={() => setTab(title)}
          >
            {title}
          </button>
        ))}
      </div>
      <div class="nbs-tab" role="tabpanel" aria-label={tab} tabIndex={0} ref={page}>
        {/* It stays, hidden, so that what was typed and its output outlast a change of tab. */}
        <Section title="Run" hidden={tab !== "Activity" || attached}>
          <Run actions={actions} />
        </Section>
        {parts.map(([title, Part]) =>
          parts.length > 1 ? (
            <Section key={title} title={title}>
              <Part actions={actions} />
            </Section>
          ) : (
            <Part key={title} actions={actions} />
          ),
        )}
      </div>
    </>
  );
}
