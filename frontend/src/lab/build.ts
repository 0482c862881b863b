/** Shows a build that a click began, on any page: its progress, and the ways on if it fails. */
import { Dialog, Notification } from "@jupyterlab/apputils";

import { Declined, type Link, messageOf, Unfinished } from "../link";
import { type CellRun, CLICK } from "../protocol";
import { ask, pick } from "./ask";

export class BuildView {
  private notification = "";
  private message = "";
  /** The keys of the offers that were last put. */
  private offered = "";

  constructor(private readonly link: Link) {}

  draw(): void {
    const run = this.link.state?.cells.find((each) => each.id === CLICK);
    if (!run?.running) this.dismiss();
    else if (run.building && run.building !== this.message) this.show(run.building);
    const keys = run?.failure ? run.offers.map((each) => each.key).join() : "";
    if (run && keys && keys !== this.offered) {
      this.offered = keys;
      void this.offer(run);
    }
  }

  dismiss(): void {
    if (this.notification) Notification.dismiss(this.notification);
    this.notification = this.message = "";
  }

  private show(message: string): void {
    this.message = message;
    const stop = () => void this.link.request("stop", { calls: [], tasks: [], build: true });
    const options = { autoClose: false as const, actions: [{ label: "Stop", callback: stop }] };
    if (this.notification) Notification.update({ id: this.notification, message });
    else this.notification = Notification.emit(message, "in-progress", options);
  }

  private async offer({ failure, offers }: CellRun): Promise<void> {
    const buttons = offers.map(({ label }) => Dialog.okButton({ label }));
    const picked = offers[await pick(failure, buttons, "Not now")];
    try {
      if (picked) await this.link.request("take_offer", { cell: CLICK, key: picked.key }, { ask });
    } catch (error) {
      if (error instanceof Declined || error instanceof Unfinished) return;
      Notification.warning(messageOf(error), { autoClose: false });
    }
  }
}
