/** What a view's parts share: a way to make requests, which ask on top and report in the footer. */
import { useEffect, useRef, useState } from "preact/hooks";

import { Declined, type Link, messageOf, type Options, type Report, Unfinished } from "../link";
import type { Question, Request, Said, Sandbox } from "../protocol";

/** The least milliseconds between two looks for what the person has edited on the host. */
const FOLLOW_INTERVAL = 2000;

const BUSY_INTERVAL = 1000;

/** After a look at another program's sandbox, which holds up its calls: the rest, as a multiple. */
const REST = 30;
const MAX_REST = 10_000;

export type Tell = (change: Partial<Report>) => void;

export interface Asking extends Question {
  answer: (yes: boolean) => void;
}

/** Opens a variable in a grid, where the page has one. */
export type OpenTable = (
  table: { kernel: string; sandbox: string; name: string },
  link: Link,
) => unknown;

export interface Actions {
  link: Link;
  box: Sandbox;
  asking: Asking | null;
  openTable?: OpenTable;
  request<T>(op: string, args?: Request["args"], onProgress?: Options["onProgress"]): Promise<T>;
  /** Runs the work and reports how it went. Resolves to whether it was done. */
  attempt(doing: string, work: (tell: Tell) => Promise<Said | null>): Promise<boolean>;
  act(doing: string, op: string, args?: Request["args"]): Promise<boolean>;
}

export function useActions(link: Link, box: Sandbox, openTable?: OpenTable): Actions {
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
  const attempt: Actions["attempt"] = async (doing, work) => {
    const tell = link.report(doing && `${doing}…`);
    const end = (text: string, tone: Report["tone"]) =>
      tell({ text, tone, isOpen: false, progress: undefined, stop: undefined });
    try {
      const said = await work(tell);
      end(said?.text ?? "", said?.warning ? "warning" : "plain");
      return true;
    } catch (error) {
      const lead = error instanceof Unfinished && doing ? `${doing} did not finish. ` : "";
      end(error instanceof Declined ? "" : lead + messageOf(error), "error");
      return false;
    }
  };
  const act: Actions["act"] = (doing, op, args) =>
    attempt(doing, (tell) => request<Said>(op, args, (progress) => tell({ progress })));
  return { link, box, asking, openTable, request, attempt, act };
}

interface Listing<T> {
  value: T | null;
  error: string;
  refresh: () => void;
}

/**
 * Asks again whenever the sandbox may have changed, with at most one request under way.
 *
 * No event tells of an edit on the host. With `followsHost` it looks for one while the person can
 * see the answer and no code runs, and spends at most a tenth of the time on that.
 */
export function useListing<T>(
  { link, box }: Actions,
  op: string,
  args: Request["args"] = {},
  { followsHost, revision }: { followsHost?: boolean; revision?: unknown } = {},
): Listing<T> {
  const [found, setFound] = useState({
    for: "",
    asked: "",
    value: null as T | null,
    error: "",
    took: 0,
  });
  const [isResting, setResting] = useState(false);
  const [refreshes, setRefreshes] = useState(0);
  const refresh = () => setRefreshes((count) => count + 1);
  const busy = useRef(false);
  const isIdle = !box.calls.length;
  const asked = JSON.stringify([args, revision, refreshes]);
  const wanted = JSON.stringify([box.version, isIdle, asked]);
  useEffect(() => {
    if (busy.current || found.for === wanted || (isResting && found.asked === asked)) return;
    busy.current = true;
    const began = performance.now();
    const take = (value: T | null, error: string) => {
      busy.current = false;
      setFound({ for: wanted, asked, value, error, took: performance.now() - began });
      setResting(box.attached && box.live);
    };
    link.request<T>(op, args, { sandbox: box.key }).then(
      (value) => take(value, ""),
      (error) => take(null, messageOf(error)),
    );
  });
  useEffect(() => {
    if (!isResting) return;
    const timer = window.setTimeout(() => setResting(false), Math.min(found.took * REST, MAX_REST));
    return () => window.clearTimeout(timer);
  }, [found]);
  useEffect(() => {
    if (!followsHost || !isIdle) return;
    const look = () => link.isWatched && !document.hidden && !busy.current && refresh();
    const timer = window.setInterval(look, Math.max(FOLLOW_INTERVAL, found.took * 10));
    return () => window.clearInterval(timer);
  }, [found, isIdle]);
  useEffect(() => {
    // Python also does work that is no call of the user's, and whose end nothing tells of.
    if (!isIdle || !(found.value as { busy?: true } | null)?.busy) return;
    const timer = window.setTimeout(refresh, BUSY_INTERVAL);
    return () => window.clearTimeout(timer);
  }, [found, isIdle]);
  return { value: found.value, error: found.error, refresh };
}
