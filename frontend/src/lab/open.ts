/** "Open in a sandbox". */
import type { JupyterFrontEnd } from "@jupyterlab/application";
import { Notification, showErrorMessage } from "@jupyterlab/apputils";
import { PathExt } from "@jupyterlab/coreutils";
import type { Kernel } from "@jupyterlab/services";

import { Declined, type Link, messageOf, Unfinished } from "../link";
import type { Said } from "../protocol";
import { ask } from "./ask";
import { isSandboxedKernel, KERNEL } from "./choice";
import { Connection, HAS_SERVER } from "./connection";

const START_TIMEOUT = 30_000;

export async function openInSandbox(app: JupyterFrontEnd, path: string): Promise<void> {
  if (!HAS_SERVER) throw new Error("Jupyter's server has not loaded nb-sandbox. Restart Jupyter.");
  const { sessions, kernelspecs } = app.serviceManager;
  await kernelspecs.refreshSpecs();
  const isInside = (kernel?: string) => isSandboxedKernel(kernelspecs, kernel);
  const wanted = [kernelspecs.specs?.default, KERNEL].find(isInside);
  if (!wanted) {
    throw new Error("Jupyter has no sandboxed kernel. Install it with: nb-sandbox setup --kernel");
  }
  await sessions.refreshRunning();
  const name = PathExt.basename(path);
  const running = [...sessions.running()].find((session) => session.path === path);
  const isOutside = running && !isInside(running.kernel?.name);
  const text = `${name} has a kernel outside the sandbox. End it, and lose its variables?`;
  if (isOutside && !(await ask({ text, verb: "End it" }))) return;

  // The session comes first. With it the server records the choice, before it serves the file.
  const session = running
    ? sessions.connectTo({ model: running })
    : await sessions.startNew({ path, name, type: "notebook", kernel: { name: wanted } });
  const kernel = isOutside ? await session.changeKernel({ name: wanted }) : session.kernel;
  if (!kernel || !isInside(kernel.name)) {
    session.dispose();
    throw new Error(
      `${name} was given another kernel than the sandboxed one, so it was not opened.`,
    );
  }
  await sessions.refreshRunning();
  await new Promise<void>((answered) => {
    void offerFolder(kernel, answered).finally(() => {
      answered();
      session.dispose();
    });
  });
  await app.commands.execute("docmanager:open", { path, factory: "Notebook" });
}

async function offerFolder(kernel: Kernel.IKernelConnection, answered: () => void): Promise<void> {
  const connection = new Connection();
  const starting = Notification.emit("Starting the sandboxed kernel…", "in-progress", {
    autoClose: false,
  });
  connection.follow(kernel);
  try {
    const canUseFolder = await folderCanBeUsed(connection.link);
    Notification.dismiss(starting);
    if (!canUseFolder) return;
    const said = await connection.link.request<Said>(
      "use_folder",
      {},
      { ask: (question) => ask(question, "Not now").finally(answered) },
    );
    if (said.warning) void showErrorMessage("nb-sandbox", said.text);
  } catch (error) {
    // The notebook's own link tells of a build that failed.
    if (!(error instanceof Declined || error instanceof Unfinished)) {
      Notification.warning(messageOf(error), { autoClose: false });
    }
  } finally {
    connection.dispose();
  }
}

function folderCanBeUsed(link: Link): Promise<boolean> {
  link.watch(true);
  return new Promise((resolve) => {
    window.setTimeout(() => resolve(false), START_TIMEOUT);
    link.subscribe(() => {
      if (link.state?.sandbox || link.state?.problem) {
        resolve(link.state.sandbox?.settings.locked === "");
      }
    });
  });
}
