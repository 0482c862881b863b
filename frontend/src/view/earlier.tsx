/** What a sandbox has from before this kernel. */
import { useEffect, useState } from "preact/hooks";

import type { Actions } from "./actions";
import { counted } from "./formats";
import { Button, Empty, NOT_RUNNING } from "./parts";

export function Earlier({ actions, setTab }: { actions: Actions; setTab: (tab: string) => void }) {
  const { earlier, resumable } = actions.box;
  if (!earlier) return null;
  return (
    <div class="nbs-row nbs-earlier">
      <span>
        Kept from before:{" "}
        <Button instant class="nbs-link" onClick={() => setTab("Files")}>
          files
        </Button>
        {earlier.checkpoints > 0 && (
          <>
            {", "}
            <Button instant class="nbs-link" onClick={() => setTab("Variables")}>
              {counted(earlier.checkpoints, "checkpoint")}
            </Button>
          </>
        )}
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
  if (actions.box.attached)
    return <Empty>It is not running. Its program's next call starts it.</Empty>;
  return <Empty>{isOpening ? "Opening its files…" : NOT_RUNNING}</Empty>;
}
