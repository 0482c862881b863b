/** What a view's parts share: a way to make requests, whose questions and reports go to the footer. */
import { useEffect, useRef, useState } from "preact/hooks";

import { Declined, type Link, messageOf, type Options } from "../link";
import type { Question, Request, Said, Sandbox } from "../protocol";

export interface Report {
  text: string;
  tone: "plain" | "warning" | "error";
  progress?: { done: number; total: number };
  /** Ends work that the page drives, such as an upload. */
  stop?: () => void;
}

export interface Asking extends Question {
  answer: (yes: boolean) => void;
}

export interface Actions {
  link: Link;
  box: Sandbox;
  report: Report | null;
  asking: Asking | null;
  say(report: Report | null): void;
  request<T>(op: string, args?: Request["args"], onProgress?: Options["onProgress"]): Promise<T>;
  /** Runs the work and reports how it went. Resolves to whether it was done. */
  attempt(work: () => Promise<Said | null>): Promise<boolean>;
  act(doing: string, op: string, args?: Request["args"]): Promise<boolean>;
}

export function useActions(link: Link, box: Sandbox): Actions {
  const [report, say] = useState<Report | null>(null);
  const [asking, setAsking] = useState<Asking | null>(null);
  const open = useRef<Asking | null>(null);
  useEffect(() => () => open.current?.answer(false), []);

  const ask = (question: Question) =>
    new Promise<boolean>((resolve) => {
      open.current?.answer(false);
      const answer = (yes: boolean) => {
        open.current = null;
        setAsking(null);
        resolve(yes);
      };
      setAsking((open.current = { ...question, answer }));
    });
  const request: Actions["request"] = (op, args, onProgress) =>
    link.request(op, args, { sandbox: box.key, ask, onProgress });
  const attempt: Actions["attempt"] = async (work) => {
    try {
      const said = await work();
      say(said?.text ? { text: said.text, tone: said.warning ? "warning" : "plain" } : null);
      return true;
    } catch (error) {
      say(error instanceof Declined ? null : { text: messageOf(error), tone: "error" });
      return false;
    }
  };
  const act: Actions["act"] = (text, op, args) => {
    say({ text, tone: "plain" });
    const onProgress = (progress: Report["progress"]) => say({ text, tone: "plain", progress });
    return attempt(() => request<Said>(op, args, onProgress));
  };
  return { link, box, report, asking, say, request, attempt, act };
}

/** Asks again whenever the sandbox may have changed, with at most one request under way. */
export function useListing<T>(
  { link, box }: Actions,
  op: string,
  args: Request["args"] = {},
  refreshes = 0,
): { value: T | null; error: string } {
  const [found, setFound] = useState({ for: "", value: null as T | null, error: "" });
  const busy = useRef(false);
  const wanted = JSON.stringify([box.version, box.calls.length > 0, args, refreshes]);
  useEffect(() => {
    if (busy.current || found.for === wanted) return;
    busy.current = true;
    const take = (value: T | null, error: string) => {
      busy.current = false;
      setFound({ for: wanted, value, error });
    };
    link.request<T>(op, args, { sandbox: box.key }).then(
      (value) => take(value, ""),
      (error) => take(null, messageOf(error)),
    );
  });
  return found;
}
