/** The messages of nb_sandbox/notebook/panel/session.py. Any text in them may be a sandbox's. */

export const PROTOCOL = 6;
/** The id of the run that stands for the latest click that may build packages. */
export const CLICK = "";

export interface Clock {
  elapsed: number;
  /** Seconds, or 0 for none. */
  limit: number;
}

export interface CellRun {
  id: string;
  running: boolean;
  clock: (Clock & { number: number }) | null;
  canExtend: boolean;
  offers: { key: string; label: string; reruns: boolean }[];
  question: { key: string; text: string } | null;
  /** Of a click: the latest line of its build, and why that failed. */
  building: string;
  failure: string;
}

export interface Job {
  number: number;
  command: string;
  state: string;
  running: boolean;
  /** Bytes that it has written. */
  size: number;
}

/** As control/choices.py gives them. A `value` that is a path is only for sending back. */
export interface Choices {
  /** Why nothing can be chosen, if so. */
  locked: string;
  problem: string;
  limits: { name: string; title: string; value: string }[];
  folders: { value: string; label: string }[];
  project: string;
  chosen: { name: string; value: string; label: string; note: string }[];
}

export interface Sandbox {
  key: string;
  choices: { key: string; name: string; attached: boolean }[];
  /** It is another program's: a view may read it, stop its code, and apply or discard. */
  attached: boolean;
  /** That program no longer runs it. Each look at its files starts it for a moment. */
  left: boolean;
  /** Goes up whenever the files or the variables may have changed. */
  version: number;
  state: string;
  live: boolean;
  /** It has files from before, and this kernel has not started it yet. */
  dormant: boolean;
  /** Until its first cell in this kernel: what it has from before. */
  earlier: { checkpoints: number } | null;
  resumable: boolean;
  settings: Choices;
  engine: string;
  reason: string;
  cwd: string;
  processes: number;
  memory: number;
  cores: number;
  limits: { memory: number; cpus: number; timeout: number };
  cpusEnforced: boolean;
  calls: (Clock & { number: number; code: string })[];
  jobs: Job[];
  undoDepth: number;
  undo: string;
  /** Stands for the cell that Undo would take back. */
  undoTop: string;
  /** The folder that its changes belong to, which it may no longer have. */
  project: string;
  hasProject: boolean;
  /** How many changes wait to be applied or discarded. */
  waiting: number;
  /** The hosts that were blocked, and that a click could still allow, the latest first. */
  blocked: string[];
  environment: string;
  building: string;
  protections: { kind: "on" | "off" | "note"; title: string; detail: string }[];
  env: [string, string][];
  history: {
    number: number;
    ended: number;
    kind: string;
    lines: string[];
    result: string;
    elapsed: number;
  }[];
  traffic: {
    time: number;
    host: string;
    allowed: boolean;
    reason: string;
    sent: number;
    received: number;
  }[];
  engineNetwork: boolean;
}

export interface PageColumn {
  name: string;
  dtype: string;
  isNumber: boolean;
  cells: string[];
}

/** A part of a table. `rows` and `columns` are those of the whole. */
export interface Page {
  rows: number;
  columns: number;
  index: PageColumn[];
  body: PageColumn[];
}

export type PageReply = Page | { busy: true } | { gone: true } | { unsorted: string };

export interface State {
  protocol: number;
  kernel: string;
  sandboxedKernel: boolean;
  onLine: string;
  cells: CellRun[];
  /** By the id of the request. */
  progress: Record<string, unknown>;
  /** Only while a view watches. */
  sandbox?: Sandbox;
  problem?: string;
}

export interface Question {
  text: string;
  verb: string;
}

export interface Said {
  text: string;
  warning: boolean;
}

export interface Request {
  id: string;
  op: string;
  args: Record<string, unknown>;
  sandbox?: string;
  /** The questions that the person has said yes to. */
  agreed: string[];
}

export type Incoming =
  | { type: "absent" | "connected" | "gone" | "turn" }
  | { type: "state"; state: State }
  | { type: "accepted"; id: string }
  | {
      type: "reply";
      id: string;
      value?: unknown;
      error?: string;
      unfinished?: boolean;
      question?: Question;
    };
