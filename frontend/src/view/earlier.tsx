/** What a sandbox has from before this kernel. */
import { useEffect, useState } from "preact/hooks";

import { messageOf } from "../link";
import type { Actions } from "./actions";
import { counted } from "./formats";
import { Button, Empty, NOT_RUNNING } from "./parts";

export function Earlier({ actions, setTab }: { actions: Actions; setTab: (tab: string) => void }) {
  const { earlier, resumable } = actions.box;
  if (!earlier) return null;
  const tabs = {
    Files: "files",
    Changes: earlier.changes && counted(earlier.changes, "waiting change"),
    Checkpoints: earlier.checkpoints && counted(earlier.checkpoints, "checkpoint"),
  };
  const kept = Object.entries(tabs).filter(([, text]) => text);
  return (
    <div class="nbs-row nbs-earlier">
      <span>
        Kept from before:
        {kept.map(([tab, text], index) => (
          <>
            {index ? ", " : " "}
            <Button instant class="nbs-link" onClick={() => setTab(tab)}>
              {text}
            </Button>
          </>
        ))}
      </span>
      {resumable && <Resume actions={actions} />}
    </div>
  );
}

export function Resume({ actions }: { actions: Actions }) {
  return (
    <Button
      title="As the last kernel left them. Variables come back only from a checkpoint"
      onClick={() => actions.act("Bringing back env and cwd", "resume")}
    >
      Bring back env and cwd
    </Button>
  );
}

/** For a tab that shows files. It starts a sandbox that has some from before, and no other. */
export function NotRunning({ actions }: { actions: Actions }) {
  const [text, setText] = useState(actions.box.dormant ? "Opening its files…" : "");
  useEffect(() => {
    if (text) actions.request("start").catch((error) => setText(messageOf(error)));
  }, []);
  return <Empty>{text || NOT_RUNNING}</Empty>;
}
