import { PageConfig, URLExt } from "@jupyterlab/coreutils";
import { type Kernel, ServerConnection } from "@jupyterlab/services";

import { Link } from "../link";
import type { Incoming } from "../protocol";

export const HAS_SERVER = PageConfig.getOption("nbSandboxRelay") === "on";
const RETRY = 2000;

/** A request to nb-sandbox's own routes. It throws with the server's message. */
export async function askServer(
  path: string,
  method = "GET",
  settings = ServerConnection.makeSettings(),
): Promise<Response> {
  const url = URLExt.join(settings.baseUrl, "nb-sandbox", path);
  const response = await ServerConnection.makeRequest(url, { method }, settings);
  if (!response.ok) throw await ServerConnection.ResponseError.create(response);
  return response;
}

/** A link through the server's relay, which reaches a kernel while it runs a cell. */
export class Connection {
  readonly link = new Link((request) => this.socket?.send(JSON.stringify(request)));
  private socket: WebSocket | null = null;
  private kernel: Kernel.IKernelConnection | null = null;
  private retry = 0;

  follow(kernel: Kernel.IKernelConnection | null): void {
    if (kernel && kernel === this.kernel) return;
    this.kernel?.statusChanged.disconnect(this.onStatus, this);
    this.close();
    this.link.receive({ type: this.link.presence === "connected" ? "gone" : "absent" });
    this.kernel = kernel;
    kernel?.statusChanged.connect(this.onStatus, this);
    this.open();
  }

  dispose(): void {
    this.follow(null);
  }

  /** A process that the kernel forked can keep its socket open, so the relay may not notice. */
  private onStatus(_: unknown, status: Kernel.Status): void {
    const hasEnded = ["restarting", "autorestarting", "dead"].includes(status);
    if (hasEnded && this.link.presence === "connected") this.lose(0);
  }

  private lose(retry = RETRY): void {
    this.close();
    if (this.link.presence === "connected") this.link.receive({ type: "gone" });
    this.retry = window.setTimeout(() => this.open(), retry);
  }

  private open(): void {
    const kernel = this.kernel;
    if (!kernel || kernel.isDisposed || kernel.status === "dead") return;
    const settings: ServerConnection.ISettings = kernel.serverSettings;
    const token = settings.appendToken && settings.token;
    const url = URLExt.join(settings.wsUrl, "nb-sandbox/kernels", kernel.id);
    this.socket = new settings.WebSocket(token ? `${url}?token=${encodeURIComponent(token)}` : url);
    this.socket.onmessage = (event) => this.link.receive(JSON.parse(event.data) as Incoming);
    this.socket.onclose = () => this.lose();
  }

  private close(): void {
    window.clearTimeout(this.retry);
    if (this.socket) this.socket.onmessage = this.socket.onclose = null;
    this.socket?.close();
    this.socket = null;
  }
}
