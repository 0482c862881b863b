/** What needs the person, above every tab: questions, waiting changes and blocked hosts. */
import { useLayoutEffect, useRef } from "preact/hooks";

import type { Actions, Asking } from "./actions";
import { counted } from "./formats";
import { Button } from "./parts";

const MAX_HOSTS = 2;

export function Attention(props: { actions: Actions; setTab: (tab: string) => void }) {
  const { asking, box, link, act } = props.actions;
  const hosts = box.blocked.filter((host) => !link.ignored.has(host));
  return (
    <div class="nbs-attention" role="region" aria-label="Needs you">
      {asking && <Ask key={asking.text} asking={asking} />}
      {link.state?.cells.map(({ id, question }) => {
        const answer = (agrees: boolean) =>
          act("", "answer", { cell: id, key: question?.key, agrees });
        return (
          question && (
            <div key={question.key}>
              <Asked text={`A cell asks: ${question.text}`} />
              <div class="nbs-row">
                <Button onClick={() => answer(false)}>Refuse</Button>
                <Button kind="danger" onClick={() => answer(true)}>
                  Allow
                </Button>
              </div>
            </div>
          )
        );
      })}
      {box.waiting > 0 && (
        <div class="nbs-row">
          <span>{counted(box.waiting, "waiting change")}</span>
          <Button instant onClick={() => props.setTab("Changes")}>
            Review
          </Button>
        </div>
      )}
      {hosts.slice(0, MAX_HOSTS).map((host) => (
        <div key={host} class="nbs-row">
          <span>
            Blocked <span class="nbs-code">{host}</span>
          </span>
          <Button aria-label={`Allow ${host}`} onClick={() => act("", "allow_blocked", { host })}>
            Allow…
          </Button>
          <Button
            instant
            aria-label={`Ignore ${host}`}
            title="Ignore it"
            onClick={() => link.ignore(host)}
          >
            ×
          </Button>
        </div>
      ))}
      {hosts.length > MAX_HOSTS && (
        <div>
          <Button instant class="nbs-link" onClick={() => props.setTab("Activity")}>
            {counted(hosts.length - MAX_HOSTS, "more blocked host")}
          </Button>
        </div>
      )}
    </div>
  );
}

/** Names stay indented where they wrap, so that none can pass for our words. */
function Asked({ text }: { text: string }) {
  return (
    <div class="nbs-asked">
      {text.split("\n").map((line) => (
        <div class={line.startsWith(" ") ? "nbs-named" : ""}>{line.trimStart()}</div>
      ))}
    </div>
  );
}

function Ask({ asking }: { asking: Asking }) {
  const root = useRef<HTMLDivElement>(null);
  // The keyboard lands on the safe answer, and goes back afterwards.
  useLayoutEffect(() => {
    const before = document.activeElement as HTMLElement | null;
    root.current?.querySelector<HTMLElement>("button:last-child")?.focus();
    return () => before?.focus();
  }, []);
  return (
    <div
      role="alertdialog"
      aria-label={asking.text}
      ref={root}
      onKeyDown={(event) => event.key === "Escape" && asking.answer(false)}
    >
      <Asked text={asking.text} />
      <div class="nbs-row">
        <Button kind="danger" onClick={() => asking.answer(true)}>
          Yes, {asking.verb.toLowerCase()}
        </Button>
        <Button instant onClick={() => asking.answer(false)}>
          Cancel
        </Button>
      </div>
    </div>
  );
}
