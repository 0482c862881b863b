import { useRef, useState } from "preact/hooks";

import type { Actions } from "./actions";
import { Button } from "./parts";

interface Tail {
  pieces: [kind: string, text: string][];
  /** A PNG in base64. */
  image: string;
}

export function Run({ actions }: { actions: Actions }) {
  const [code, setCode] = useState("");
  const [language, setLanguage] = useState("python");
  const [tail, setTail] = useState<Tail | null>(null);
  const root = useRef<HTMLDivElement>(null);
  const run = async () => {
    if (!code.trim()) return;
    setTail(null);
    await actions.attempt("", async () => {
      setTail(await actions.request<Tail>("run", { code, language }, setTail));
      return null;
    });
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || !(event.shiftKey || event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    root.current?.querySelector("button")?.click();
  };
  return (
    <div class="nbs-run" ref={root}>
      <textarea
        class="nbs-code"
        aria-label="Code or a command"
        placeholder="Code or a command. Shift-Enter runs it."
        spellcheck={false}
        value={code}
        onInput={(event) => setCode(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <div class="nbs-row">
        <select aria-label="Language" onChange={(event) => setLanguage(event.currentTarget.value)}>
          <option value="python">Python</option>
          <option value="bash">bash</option>
        </select>
        <Button kind="primary" onClick={run}>
          Run
        </Button>
      </div>
      <div class="nbs-screen" hidden={!tail?.pieces.length && !tail?.image}>
        <div>
          <pre>
            {tail?.pieces.map(([kind, text]) => (
              <span class={`nbs-${kind}`}>{text}</span>
            ))}
          </pre>
          {tail?.image && <img alt="Output" src={`data:image/png;base64,${tail.image}`} />}
        </div>
      </div>
    </div>
  );
}
