import { type ISessionContext, Notification } from "@jupyterlab/apputils";
import type { NotebookPanel } from "@jupyterlab/notebook";

import type { Link } from "../link";
import { Choice, isSandboxedKernel } from "./choice";
import { Connection } from "./connection";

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
  private warning = "";

  constructor(readonly panel: NotebookPanel) {
    const [link, disconnect] = connectTo(panel.sessionContext);
    this.link = link;
    this.choice = new Choice(panel, () => this.onChoice());
    const leave = link.subscribe(() => this.onState());
    const context = panel.sessionContext;
    // Not when the link is lost, which the network alone can cause.
    context.statusChanged.connect((_, status) => {
      if (["restarting", "autorestarting", "dead"].includes(status)) this.warnIfItWasOn();
    });
    context.kernelChanged.connect(() => this.warnIfItWasOn());
    panel.disposed.connect(() => {
      leave();
      disconnect();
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

  private onState(): void {
    this.onLine = this.link.state?.onLine ?? this.onLine;
    if (this.link.state?.onLine) this.endWarning();
  }

  private warnIfItWasOn(): void {
    const code = this.onLine;
    if (!code) return;
    this.onLine = "";
    const turnOn = () =>
      this.panel.sessionContext.session?.kernel?.requestExecute({ code, store_history: false });
    // After the link has dropped the old kernel's state, which would withdraw the warning.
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
