/**
 * A frame with no origin, inside another that holds the policy, with a note under it.
 *
 * A page's own policy doesn't stop it from navigating itself to any URL: only its parent's
 * `frame-src` does. Hence the outer frame, which runs no script and which the page can't navigate.
 */
import type { Report } from "./messages";

const MAX_HEIGHT = 20_000;
const MAX_LACKS = 5;
const MAX_TEXT = 300;

interface Contents {
  policy: string;
  /** The words of an iframe's `sandbox`. */
  allows: string;
  html: string;
  /**
   * Its `html` has nothing of a sandbox's, so the outer frame keeps the page's origin. The browser
   * then runs all such inner frames in one process, which compiles a library only once.
   */
  isOurs?: boolean;
}

export class Frame {
  onReport?: (report: Report) => void;
  private readonly outer = document.createElement("iframe");
  private readonly note = document.createElement("div");
  private readonly lacks = new Set<string>();
  private failure = "";

  /** `lead` begins the list of what the frame can't have. */
  constructor(
    private readonly node: HTMLElement,
    height: number,
    private readonly lead: string,
  ) {
    node.classList.add("nbs-frame", "tex2jax_ignore", "mathjax_ignore");
    this.outer.style.height = `${height}px`;
    this.note.className = "nbs-frame-note";
    this.note.role = "status";
    setUp(this.outer, "");
    node.replaceChildren(this.outer, this.note);
    window.addEventListener("message", this.onMessage);
  }

  load({ policy, allows, html, isOurs }: Contents): void {
    if (isOurs) keepProcess();
    const inner = setUp(document.createElement("iframe"), allows);
    inner.style.cssText = "display:block;width:100%;height:100vh;border:0";
    inner.srcdoc = `<!DOCTYPE html><style>body{margin:0;font:14px sans-serif}</style>${html}`;
    setUp(this.outer, isOurs ? `${allows} allow-same-origin` : allows).srcdoc =
      `<!DOCTYPE html><meta http-equiv="Content-Security-Policy" content="${policy}">` +
      `<meta http-equiv="x-dns-prefetch-control" content="off">` +
      // eslint-disable-next-line no-restricted-syntax -- It is read, for the browser to quote it.
      `<body style="margin:0">${inner.outerHTML}`;
  }

  /** What the frame has said so far no longer holds. */
  send(message: unknown): void {
    this.lacks.clear();
    this.tell("");
    delete this.node.dataset.drawn;
    this.inner?.postMessage(message, "*");
  }

  tell(failure: string): void {
    this.failure = failure;
    const lacks = [...this.lacks].slice(0, MAX_LACKS).join("; ");
    const more = this.lacks.size > MAX_LACKS ? ", and more" : "";
    this.note.textContent = `${lacks && `${this.lead} ${lacks}${more}.`} ${failure}`.trim();
  }

  /** For when there will be nothing in it. */
  collapse(): void {
    this.outer.style.height = "0";
  }

  dispose(): void {
    window.removeEventListener("message", this.onMessage);
  }

  private get inner(): Window | undefined {
    const outer = this.outer.contentWindow;
    return outer?.length ? outer[0] : undefined;
  }

  private readonly onMessage = ({ source, data }: MessageEvent<Report | null>): void => {
    const { inner } = this;
    if (!data || !inner || (source !== inner && (source as Window | null)?.parent !== inner))
      return;
    const { height, lacks, failure, isDrawn } = data;
    if (typeof height === "number") this.outer.style.height = `${Math.min(height, MAX_HEIGHT)}px`;
    if (typeof lacks === "string" && this.lacks.size <= MAX_LACKS) this.lacks.add(cut(lacks));
    this.tell(typeof failure === "string" ? `It failed: ${cut(failure)}` : this.failure);
    if (isDrawn) this.node.dataset.drawn = "";
    this.onReport?.(data);
  };
}

let keeper: HTMLIFrameElement | undefined;

/** An empty frame keeps that process from ending whenever a lone chart is replaced. */
function keepProcess(): void {
  keeper ??= document.body.appendChild(
    Object.assign(setUp(document.createElement("iframe"), ""), { hidden: true, srcdoc: " " }),
  );
}

function setUp(frame: HTMLIFrameElement, allows: string): HTMLIFrameElement {
  frame.setAttribute("sandbox", allows);
  return Object.assign(frame, { referrerPolicy: "no-referrer", title: "Sandboxed output" });
}

function cut(text: string): string {
  return text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT)}…` : text;
}
