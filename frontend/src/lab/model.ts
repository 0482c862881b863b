import { type ISessionContext, Notification } from "@jupyterlab/apputils";
import type { NotebookPanel } from "@jupyterlab/notebook";

import type { Link } from "../link";
import { BuildView } from "./build";
import { Choice, isSandboxedKernel } from "./choice";
import { Connection } from "./connection";
import loading from "./load.py";

/** An expression, unlike code, is not sent to the sandbox by `%sandbox on`, and can't fail a run. */
const LOAD = `exec(${JSON.stringify(loading)}, {})`;

/** Returns the link, which follows the session's kernel, and the function that ends it. */
export function connectTo(context: ISessionContext): [Link, () => void] {
  const connection = new Connection();
  const follow = () => connection.follow(context.session?.kernel ?? null);
  context.kernelChanged.connect(follow);
  if (context.session?.kernel) follow();
  return [
    connection.link,
    () => {
      context.kernelChanged.disconnect(follow);
      connection.dispose();
    },
  ];
}

/** What the extension keeps for one open notebook. */
export class NotebookModel {
  readonly link: Link;
  readonly choice: Choice;
  onChoice = (): void => undefined;
  private onLine = "";
  /** The kernel that `onLine` is of, and the last one whose end the person was warned of. */
  private kernel = "";
  private ended = "";
  private warning = "";
  private hasLoaded = false;

  constructor(readonly panel: NotebookPanel) {
    const [link, disconnect] = connectTo(panel.sessionContext);
    this.link = link;
    this.choice = new Choice(panel, () => this.onChoice());
    const build = new BuildView(link);
    const leave = link.subscribe(() => {
      build.draw();
      this.onState();
      this.notePicked();
    });
    const context = panel.sessionContext;
    // Not when the link is lost, which the network alone can cause.
    context.statusChanged.connect((_, status) => {
      if (["restarting", "autorestarting", "dead"].includes(status)) this.onKernelEnded();
      else this.load();
    });
    context.kernelChanged.connect(() => {
      this.onKernelEnded();
      this.ended = ""; // That one may live on, and be chosen again.
    });
    // The kernel has no event for a move of its notebook.
    context.propertyChanged.connect(() => link.watch(link.isWatched));
    panel.disposed.connect(() => {
      leave();
      disconnect();
      build.dismiss();
      this.onLine = "";
      this.endWarning();
    });
  }

  get hasSandboxedKernel(): boolean {
    const { specsManager, session } = this.panel.sessionContext;
    return isSandboxedKernel(specsManager, session?.kernel?.name);
  }

  /** Whether a cell runs in a sandbox only if it starts with `%%sandbox`. */
  get needsHeader(): boolean {
    const state = this.link.state;
    return !state || !(state.sandboxedKernel || state.onLine);
  }

  /** For the sidebar, which shows a notebook's sandbox before any cell has run. */
  watch(on: boolean): void {
    this.link.watch(on, sessionStorage.getItem(this.pickedKey) ?? undefined);
    this.load();
  }

  /** Under it, the browser's tab keeps which other program's sandbox is on show, through a reload. */
  private get pickedKey(): string {
    return `nb-sandbox:picked:${this.panel.context.path}`;
  }

  private notePicked(): void {
    const box = this.link.state?.sandbox;
    if (box?.attached) sessionStorage.setItem(this.pickedKey, box.key);
    else if (box) sessionStorage.removeItem(this.pickedKey);
  }

  /** Has the kernel load the magics, as its first `%%sandbox` would. That starts no sandbox. */
  private load(): void {
    const kernel = this.panel.sessionContext.session?.kernel;
    const isWanted = this.link.isWatched && this.link.presence !== "connected";
    if (!isWanted || this.hasLoaded || kernel?.status !== "idle") return;
    this.hasLoaded = true;
    void kernel.info.then(({ implementation, language_info }) => {
      // A kernel for another language may be built on IPython's, and keep its name.
      if (implementation !== "ipython" || language_info.name !== "python") return;
      if (kernel.isDisposed) return;
      const user_expressions = { load: LOAD };
      kernel.requestExecute({ code: "", silent: true, stop_on_error: false, user_expressions });
    });
  }

  private onKernelEnded(): void {
    this.hasLoaded = false;
    this.warnIfItWasOn();
  }

  private onState(): void {
    // Another page may restart the kernel, of which only the link tells.
    if (this.link.presence === "connected") this.hasLoaded = false;
    else this.load();
    const { state } = this.link;
    // A kernel that is being restarted may still answer, and must not take the warning back.
    if (!state || state.kernel === this.ended) return;
    [this.kernel, this.onLine] = [state.kernel, state.onLine];
    if (state.onLine) this.endWarning();
  }

  private warnIfItWasOn(): void {
    const code = this.onLine;
    if (!code) return;
    [this.ended, this.onLine] = [this.kernel, ""];
    const turnOn = () =>
      this.panel.sessionContext.session?.kernel?.requestExecute({ code, store_history: false });
    // Later, since the kernel also ends when its notebook is closed.
    window.setTimeout(() => {
      if (this.panel.isDisposed) return;
      this.endWarning();
      this.warning = Notification.warning(
        `%sandbox on has ended with the kernel, so cells run outside the sandbox in ${this.panel.title.label}`,
        { autoClose: false, actions: [{ label: "Turn it on again", callback: turnOn }] },
      );
    });
  }

  private endWarning(): void {
    if (this.warning) Notification.dismiss(this.warning);
    this.warning = "";
  }
}
