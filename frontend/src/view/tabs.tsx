import { useLayoutEffect, useRef } from "preact/hooks";

import type { Actions } from "./actions";
import { Changes } from "./changes";
import { Checkpoints } from "./checkpoints";
import { Files } from "./files";
import { Jobs } from "./jobs";
import { Section } from "./parts";
import { Run } from "./run";
import { Settings } from "./settings";
import { Environment, History, Network } from "./tables";
import { Variables } from "./variables";

/** A tab's parts, by their titles. */
const PAGES: Record<string, Record<string, typeof Files>> = {
  Settings: { Settings },
  Variables: { Python: Variables, Checkpoints, Environment },
  Files: { Files },
  Changes: { Changes },
  Activity: { Jobs, History, Network },
};
const TITLES = Object.keys(PAGES);

export function Tabs(props: { actions: Actions; tab: string; setTab: (tab: string) => void }) {
  const { actions, tab, setTab } = props;
  const parts = Object.entries(PAGES[tab] ?? {});
  const page = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    page.current?.scrollTo(0, 0);
  }, [tab]);
  const onKeyDown = (event: KeyboardEvent) => {
    const at = TITLES.indexOf(tab);
    const wanted = { ArrowRight: at + 1, ArrowLeft: at - 1, Home: 0, End: -1 }[event.key];
    if (wanted === undefined) return;
    event.preventDefault();
    const index = (wanted + TITLES.length) % TITLES.length;
    ((event.currentTarget as HTMLElement).children[index] as HTMLElement).focus();
    setTab(TITLES[index] ?? tab);
  };
  return (
    <>
      <div class="nbs-tabs" role="tablist" onKeyDown={onKeyDown}>
        {TITLES.map((title) => (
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
        <Section title="Run" hidden={tab !== "Activity"}>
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
