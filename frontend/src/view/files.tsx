import { useRef, useState } from "preact/hooks";

import { type Actions, useListing } from "./actions";
import { NotRunning } from "./earlier";
import { size } from "./formats";
import { Button, Empty, Name } from "./parts";
import { upload } from "./upload";

/** Paths are the kernel's own tokens, and only `shown` and `name` are for people. */
interface Folder {
  path: string;
  shown: string;
  parent: string | null;
  total: number;
  entries: { path: string; name: string; folder: boolean; size: number }[];
}

export function Files({ actions }: { actions: Actions }) {
  const { live, left } = actions.box;
  return live || left ? <Listed actions={actions} /> : <NotRunning actions={actions} />;
}

function Listed({ actions }: { actions: Actions }) {
  const { attached, left } = actions.box;
  const [path, open] = useState("");
  const [file, show] = useState<{ path: string; name: string } | null>(null);
  const {
    value: folder,
    error,
    refresh,
  } = useListing<Folder>(actions, "folder", { path }, { followsHost: !left });
  const chooser = useRef<HTMLInputElement>(null);
  if (file) return <Opened actions={actions} {...file} close={() => show(null)} />;
  if (!folder) {
    return (
      <Empty>
        {left && !error && "Opening its files…"}
        {error && (
          <>
            {error}{" "}
            <Button instant onClick={() => open("")}>
              Back
            </Button>
          </>
        )}
      </Empty>
    );
  }
  const { parent, entries } = folder;
  const send = (input: HTMLInputElement) => {
    const files = [...(input.files ?? [])];
    input.value = "";
    return actions.attempt("Uploading", (tell) => upload(actions, folder.path, files, tell));
  };
  return (
    <>
      <div class="nbs-row nbs-bar">
        <span class="nbs-place">
          <Name text={folder.shown} />
        </span>
        <Button instant onClick={refresh}>
          Refresh
        </Button>
        {!attached && (
          <Button instant onClick={() => chooser.current?.click()}>
            Upload
          </Button>
        )}
        <input type="file" multiple hidden ref={chooser} onChange={(e) => send(e.currentTarget)} />
      </div>
      {folder.total > entries.length && (
        <div class="nbs-note-line">
          The first {entries.length.toLocaleString("en")} of {folder.total.toLocaleString("en")}.
        </div>
      )}
      <ul class="nbs-list">
        {parent !== null && (
          <li>
            <Button instant class="nbs-entry" aria-label="Up" onClick={() => open(parent)}>
              <Name text="../" />
            </Button>
          </li>
        )}
        {entries.map((entry) => (
          <li key={entry.path}>
            {entry.folder ? (
              <Button instant class="nbs-entry" onClick={() => open(entry.path)}>
                <Name text={`${entry.name}/`} />
              </Button>
            ) : (
              <Button instant class="nbs-entry" onClick={() => show(entry)}>
                <Name text={entry.name} />
                <span class="nbs-dim">{size(entry.size)}</span>
              </Button>
            )}
            {!attached && (
              <Button
                class="nbs-icon"
                aria-label={`Download ${entry.name}`}
                title="Copy it to the notebook's folder"
                onClick={() =>
                  actions.act(`Downloading ${entry.name}`, "download", { path: entry.path })
                }
              >
                <svg viewBox="0 0 16 16" width="14" height="14" aria-hidden="true">
                  <path
                    d="M8 2v8M4.5 7 8 10.5 11.5 7M3 13.5h10"
                    fill="none"
                    stroke="currentColor"
                  />
                </svg>
              </Button>
            )}
          </li>
        ))}
      </ul>
      {!folder.total && <Empty>This folder is empty.</Empty>}
    </>
  );
}

function Opened(props: { actions: Actions; path: string; name: string; close: () => void }) {
  const { actions, path, name, close } = props;
  const { value, error } = useListing<{ text?: string; image?: string; note?: string }>(
    actions,
    "file",
    { path },
  );
  const note = error || value?.note;
  return (
    <>
      <div class="nbs-row nbs-bar">
        <Button instant onClick={close}>
          Back
        </Button>
        <span class="nbs-place">
          <Name text={name} />
        </span>
      </div>
      {note && <div class="nbs-note-line">{note}</div>}
      {value?.image ? (
        <img class="nbs-image" alt={name} src={value.image} />
      ) : (
        <pre>{value?.text}</pre>
      )}
    </>
  );
}
