/** What a sandbox has from before this kernel. */
import { useEffect, useState } from "preact/hooks";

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
  const { dormant, state } = actions.box;
  const [hasFailed, setFailed] = useState(false);
  useEffect(() => {
    if (dormant) void actions.act("", "open_files").then((isDone) => setFailed(!isDone));
  }, []);
  const isOpening = (dormant || state === "starting") && !hasFailed;
  return <Empty>{isOpening ? "Opening its files…" : NOT_RUNNING}</Empty>;
}
