import { type Incoming, PROTOCOL, type Question, type Request, type State } from "./protocol";

/** Milliseconds after which a request that the kernel hasn't taken counts as held up. */
const HELD_UP = 800;

export type Presence = "connecting" | "absent" | "connected" | "gone" | "mismatch";

export interface Options {
  sandbox?: string;
  ask?: (question: Question) => Promise<boolean>;
  onProgress?: (progress: never) => void;
}

/** The person said no. There is nothing to report. */
export class Declined extends Error {}

/** It was stopped, or its kernel has gone. */
export class Unfinished extends Error {}

/** How one piece of work is going, or how it went. */
export interface Report {
  text: string;
  tone: "plain" | "warning" | "error";
  isOpen: boolean;
  progress?: { done: number; total: number };
  /** Ends work that the page drives, such as an upload. */
  stop?: () => void;
}

type Reply = Extract<Incoming, { type: "reply" }>;

interface Pending {
  op: string;
  resolve: (reply: Reply) => void;
  onProgress?: (progress: never) => void;
  timer: number;
  isHeldUp: boolean;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A view's end of its conversation with a kernel, over whatever carries the messages. */
export class Link {
  presence: Presence = "connecting";
  /** Null unless the kernel is there, so that nothing stale can be drawn. */
  state: State | null = null;
  /** Here and not in a view, so that they outlast a restart and a look at another notebook. */
  reports: Report[] = [];
  /** The blocked hosts that the person has waved away. */
  readonly ignored = new Set<string>();
  private readonly listeners = new Set<() => void>();
  private readonly pending = new Map<string, Pending>();
  private readonly prefix = Math.random().toString(36).slice(2);
  private count = 0;
  private watching: { on: boolean; sandbox?: string } = { on: false };

  constructor(private readonly send: (request: Request) => void) {}

  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  get isWatched(): boolean {
    return this.watching.on;
  }

  /** Adds a report in place of those that are over. Returns the function that changes it. */
  report(text: string): (change: Partial<Report>) => void {
    const report: Report = { text, tone: "plain", isOpen: true };
    this.reports = [...this.reports.filter((each) => each.isOpen), report];
    this.notify();
    return (change) => {
      Object.assign(report, change);
      this.notify();
    };
  }

  ignore(host: string): void {
    this.ignored.add(host);
    this.notify();
  }

  /** Warnings stay until the next piece of work. */
  dropPlainReports(): void {
    this.reports = this.reports.filter((each) => each.isOpen || each.tone !== "plain");
  }

  /** The requests that wait for a busy kernel to look at them. */
  get heldUp(): string[] {
    return [...this.pending.values()].filter((each) => each.isHeldUp).map((each) => each.op);
  }

  running(ops: string[]): string[] {
    return [...this.pending].filter(([, each]) => ops.includes(each.op)).map(([id]) => id);
  }

  /** The kernel looks at a sandbox only while a view is on show. */
  watch(on: boolean, sandbox = this.watching.sandbox): void {
    this.watching = { on, sandbox };
    if (this.presence === "connected") {
      this.request("watch", this.watching).catch(() => undefined);
    }
  }

  async request<T>(op: string, args: Request["args"] = {}, options: Options = {}): Promise<T> {
    const agreed: string[] = [];
    for (;;) {
      const reply = await this.exchange(op, args, agreed, options);
      if (reply.error !== undefined) throw new (reply.unfinished ? Unfinished : Error)(reply.error);
      if (!reply.question) return reply.value as T;
      if (!(await options.ask?.(reply.question))) throw new Declined();
      agreed.push(reply.question.text);
    }
  }

  receive(message: Incoming): void {
    if (message.type === "turn") return;
    if (message.type === "state") {
      this.takeState(message.state);
    } else if (message.type === "accepted" || message.type === "reply") {
      const pending = this.pending.get(message.id);
      if (!pending) return;
      window.clearTimeout(pending.timer);
      pending.isHeldUp = false;
      if (message.type === "reply") {
        this.pending.delete(message.id);
        pending.resolve(message);
      }
    } else {
      this.takePresence(message.type);
    }
    this.notify();
  }

  private takeState(state: State): void {
    if (this.presence !== "connected") return;
    if (state.protocol !== PROTOCOL) {
      this.presence = "mismatch";
      return;
    }
    // A view that is hidden keeps what was typed in it, and is brought up to date as it is shown.
    this.state = state.problem ? state : { sandbox: this.state?.sandbox, ...state };
    for (const [id, progress] of Object.entries(state.progress)) {
      this.pending.get(id)?.onProgress?.(progress as never);
    }
  }

  private takePresence(presence: "absent" | "connected" | "gone"): void {
    // A kernel that has restarted is absent too, but the view should go on saying why.
    this.presence = presence === "absent" && this.presence === "gone" ? "gone" : presence;
    this.state = null;
    for (const [id, pending] of this.pending) {
      window.clearTimeout(pending.timer);
      const error = "The connection to the kernel has ended.";
      pending.resolve({ type: "reply", id, error, unfinished: true });
    }
    this.pending.clear();
    if (presence === "connected") this.watch(this.watching.on);
  }

  private exchange(
    op: string,
    args: Request["args"],
    agreed: string[],
    { sandbox, onProgress }: Options,
  ): Promise<Reply> {
    const id = `${this.prefix}-${++this.count}`;
    if (this.presence !== "connected") {
      const error = "The kernel is not connected.";
      return Promise.resolve({ type: "reply", id, error, unfinished: true });
    }
    return new Promise((resolve) => {
      const timer = window.setTimeout(() => {
        pending.isHeldUp = true;
        this.notify();
      }, HELD_UP);
      const pending: Pending = { op, resolve, onProgress, timer, isHeldUp: false };
      this.pending.set(id, pending);
      this.send({ id, op, args, sandbox, agreed });
      this.notify();
    });
  }

  private notify(): void {
    for (const listener of [...this.listeners]) listener();
  }
}
