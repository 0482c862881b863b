import { useState } from "preact/hooks";

import { type Actions, useListing } from "./actions";
import { counted } from "./formats";
import { Button, Empty, Name, NOT_RUNNING } from "./parts";

interface Review {
  changes: { key: string; path: string; kind: string }[];
  total: number;
  chosen: string;
  lines: [kind: string, text: string][];
  /** Of the diff. The kernel applies no other bytes than those that it stands for. */
  digest: string;
}

export function Changes({ actions }: { actions: Actions }) {
  const { box } = actions;
  if (box.project) return box.live ? <Listed actions={actions} /> : <Empty>{NOT_RUNNING}</Empty>;
  return (
    <Empty>
      <p>The sandbox has no project, so it sees none of your files.</p>
      {box.canUseFolder && (
        <Button
          title="Give the sandbox a private copy of the notebook's folder"
          onClick={() => actions.act("Copying the folder…", "use_folder")}
        >
          Use this folder
        </Button>
      )}
    </Empty>
  );
}

function Listed({ actions }: { actions: Actions }) {
  const [wanted, choose] = useState("");
  const [refreshes, setRefreshes] = useState(0);
  const { value, error } = useListing<Review>(actions, "changes", { chosen: wanted }, refreshes);
  const refresh = <Button onClick={() => setRefreshes(refreshes + 1)}>Refresh</Button>;
  if (!value && !error) return null;
  if (!value?.total) {
    return (
      <Empty>
        <p>{error || "The sandbox has changed none of the project's files."}</p>
        {refresh}
      </Empty>
    );
  }
  const { chosen, digest } = value;
  const which = chosen ? "this file" : "all";
  return (
    <>
      <div class="nbs-row nbs-bar">
        <span class="nbs-place">{counted(value.total, "change")}</span>
        <Button
          kind="primary"
          onClick={() => actions.act("Applying…", "apply", { chosen, digest })}
        >
          Apply {which}
        </Button>
        <Button onClick={() => actions.act("Discarding…", "discard", { chosen, digest })}>
          Discard {which}
        </Button>
      </div>
      <ul class="nbs-list nbs-short">
        {value.changes.map(({ key, path, kind }) => (
          <li key={key}>
            <button
              type="button"
              class="nbs-entry"
              aria-pressed={key === chosen}
              onClick={() => choose(key === chosen ? "" : key)}
            >
              <Name text={path} />
              <span class={`nbs-kind-${kind}`}>{kind}</span>
            </button>
          </li>
        ))}
      </ul>
      <pre class="nbs-diff">
        {value.lines.map(([kind, text]) => (
          <div class={`nbs-diff-${kind}`}>{text}</div>
        ))}
      </pre>
    </>
  );
}
