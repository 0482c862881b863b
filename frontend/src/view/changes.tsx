import { useEffect, useState } from "preact/hooks";

import { type Actions, useListing } from "./actions";
import { NotRunning } from "./earlier";
import { counted } from "./formats";
import { Button, Empty, Name } from "./parts";
import { changeSetting } from "./settings";

type Props = { actions: Actions };

interface Review {
  /** Where Apply writes. */
  folder: string;
  changes: { key: string; path: string; kind: string; conflict: boolean; note: string }[];
  total: number;
  conflicts: number;
  chosen: string;
  lines: [kind: string, text: string][];
  /** The kernel applies no other bytes than those that it stands for. */
  digest: string;
  /** What code wrote that is no change, with the reasons. */
  behind: [path: string, reason: string][];
  totalBehind: number;
}

export function Changes({ actions }: Props) {
  const { box } = actions;
  if (box.project && box.left) return <Listed actions={actions} mark={null} />;
  if (box.project)
    return box.live ? <Followed actions={actions} /> : <NotRunning actions={actions} />;
  const [folder] = box.settings.folders;
  return (
    <Empty>
      <p>The sandbox has no project, so it has no changes to your files.</p>
      {folder && !box.settings.locked && (
        <Button
          title="Give the sandbox a private copy of the notebook's folder"
          means={folder.value}
          onClick={() => changeSetting(actions, "choose", "project", folder.value)}
        >
          Use this folder
        </Button>
      )}
    </Empty>
  );
}

/** A diff costs more than a look at the list, and counts as read, so it is taken only for news. */
function Followed({ actions }: Props) {
  const { value, error } = useListing<string>(actions, "changes_mark", {}, { followsHost: true });
  return value || error ? <Listed actions={actions} mark={value} /> : null;
}

function Listed({ actions, mark }: Props & { mark: string | null }) {
  const [wanted, choose] = useState("");
  const { value, error, refresh } = useListing<Review>(
    actions,
    "changes",
    { chosen: wanted },
    { revision: mark },
  );
  useEffect(() => {
    if (wanted && value && !value.changes.some(({ key }) => key === wanted)) choose("");
  }, [value]);
  if (!value && !error) return actions.box.left ? <Empty>Opening its files…</Empty> : null;
  if (!value?.total) {
    return (
      <>
        <Empty>
          <p>{error || `The sandbox has no changes for ${value?.folder}`}</p>
          <Button instant onClick={refresh}>
            Refresh
          </Button>
        </Empty>
        {value && <Behind review={value} />}
      </>
    );
  }
  const { chosen, digest } = value;
  const which = chosen ? "this file" : "all";
  // Between a click on a file and its diff, they would act on what was on show before.
  const button = { means: `${chosen} ${digest}`, disabled: wanted !== chosen };
  return (
    <>
      <div class="nbs-row nbs-bar">
        <span class="nbs-target">
          {counted(value.total, "change")} for <span class="nbs-code">{value.folder}</span>
          {value.conflicts > 0 && (
            <div class="nbs-bad">{counted(value.conflicts, "conflict")} with your own edits</div>
          )}
        </span>
        <Button
          {...button}
          kind="primary"
          onClick={() => actions.act("Applying", "apply", { chosen, digest }).then(refresh)}
        >
          Apply {which}
        </Button>
        <Button
          {...button}
          onClick={() => actions.act("Discarding", "discard", { chosen, digest }).then(refresh)}
        >
          Discard {which}
        </Button>
      </div>
      <ul class="nbs-list nbs-short">
        {value.changes.map(({ key, path, kind, conflict, note }) => (
          <li key={key}>
            <Button
              instant
              class="nbs-entry"
              aria-pressed={key === chosen}
              onClick={() => choose(key === chosen ? "" : key)}
            >
              <Name text={path} />
              <span class={conflict ? "nbs-bad" : `nbs-kind-${kind}`}>
                {conflict ? "conflict" : kind}
              </span>
            </Button>
            {note && <div class="nbs-remark nbs-dim">{note}</div>}
          </li>
        ))}
      </ul>
      {value.total > value.changes.length && (
        <div class="nbs-note-line">The first {value.changes.length} are listed.</div>
      )}
      <Behind review={value} />
      <pre class="nbs-diff">
        {value.lines.map(([kind, text]) => (
          <div class={`nbs-diff-${kind}`}>{text}</div>
        ))}
      </pre>
    </>
  );
}

function Behind({ review: { behind, totalBehind } }: { review: Review }) {
  if (!totalBehind) return null;
  return (
    <details class="nbs-note-line" open={totalBehind <= 3}>
      <summary>{counted(totalBehind, "path stays", "paths stay")} in the sandbox</summary>
      {behind.map(([path, reason]) => (
        <div>
          <span class="nbs-code">{path}</span>: {reason}
        </div>
      ))}
      {totalBehind > behind.length && (
        <div>and {counted(totalBehind - behind.length, "other")}</div>
      )}
    </details>
  );
}
