/** The extension for JupyterLab and Notebook. Each action is a command, which the schema places. */
import {
  ILayoutRestorer,
  type JupyterFrontEnd,
  type JupyterFrontEndPlugin,
} from "@jupyterlab/application";
import { ICommandPalette, showErrorMessage } from "@jupyterlab/apputils";
import {
  EditorExtensionRegistry,
  IEditorExtensionRegistry,
  IEditorLanguageRegistry,
} from "@jupyterlab/codemirror";
import { IFileBrowserFactory } from "@jupyterlab/filebrowser";
import { INotebookTracker, type NotebookPanel } from "@jupyterlab/notebook";
import { IRenderMimeRegistry } from "@jupyterlab/rendermime";

import frames from "../frames/frames.css";
import { messageOf } from "../link";
import { bashColours } from "./bash";
import { CellMarks } from "./cells";
import { isSandboxedKernel } from "./choice";
import { guardClicks } from "./clicks";
import { HAS_SERVER } from "./connection";
import { sandboxIcon } from "./icon";
import style from "./lab.css";
import { NotebookModel } from "./model";
import { openInSandbox } from "./open";
import { drawOutputs } from "./outputs";
import { Scripts } from "./scripts";
import { addTables } from "./table/tab";
import { allSandboxed, selectedCode, toggle } from "./toggle";
import { PANEL_RANK, panelFactory, Sidebar } from "./views";

const NO_RELAY = "Jupyter's server has not loaded nb-sandbox. Restart Jupyter to use this sidebar.";
const category = "Sandbox";

const sidebar: JupyterFrontEndPlugin<void> = {
  id: "nb-sandbox:sidebar",
  description: "Shows the current notebook's sandbox, and marks the cells that ran in it.",
  autoStart: true,
  requires: [INotebookTracker, IRenderMimeRegistry],
  optional: [ICommandPalette, ILayoutRestorer],
  activate(
    app: JupyterFrontEnd,
    notebooks: INotebookTracker,
    rendermime: IRenderMimeRegistry,
    palette: ICommandPalette | null,
    restorer: ILayoutRestorer | null,
  ) {
    const tablesOf = addTables(app, notebooks, restorer);
    const view = new Sidebar(
      HAS_SERVER ? "Open a notebook to see its sandbox." : NO_RELAY,
      tablesOf,
    );
    const models = new WeakMap<NotebookPanel, NotebookModel>();
    const add = (panel: NotebookPanel) => {
      const model = new NotebookModel(panel);
      models.set(panel, model);
      new CellMarks(model);
      drawOutputs(panel.content.rendermime, new Scripts(model));
      guardClicks(model, (path) => void app.commands.execute("nb-sandbox:open", { path }));
    };
    // For consoles, and whatever else is no notebook.
    drawOutputs(rendermime, new Scripts());
    const drawPanels = (panel: NotebookPanel) =>
      panel.content.rendermime.addFactory(
        panelFactory(panel.sessionContext, tablesOf(panel)),
        PANEL_RANK,
      );
    notebooks.forEach(drawPanels);
    notebooks.widgetAdded.connect((_, panel) => drawPanels(panel));
    const follow = () => {
      const panel = notebooks.currentWidget;
      if (panel && !models.has(panel)) add(panel);
      view.follow((panel && models.get(panel)) ?? null);
    };
    if (HAS_SERVER) {
      notebooks.forEach(add);
      notebooks.widgetAdded.connect((_, panel) => models.has(panel) || add(panel));
      notebooks.currentChanged.connect(follow);
      follow();
    }
    app.shell.add(view, "right", { rank: 300 });
    restorer?.add(view, view.id);
    app.commands.addCommand("nb-sandbox:show", {
      label: "Sandbox Sidebar",
      execute: () => app.shell.activateById(view.id),
    });
    palette?.addItem({ command: "nb-sandbox:show", category });
  },
};

const cells: JupyterFrontEndPlugin<void> = {
  id: "nb-sandbox:plugin",
  description: "Puts %%sandbox on cells, and takes it off.",
  autoStart: true,
  requires: [INotebookTracker],
  optional: [ICommandPalette],
  activate(app: JupyterFrontEnd, notebooks: INotebookTracker, palette: ICommandPalette | null) {
    const command = "nb-sandbox:toggle";
    const selected = () => {
      const panel = notebooks.currentWidget;
      const kernel = panel?.sessionContext.session?.kernel?.name;
      const needsNone = isSandboxedKernel(app.serviceManager.kernelspecs, kernel);
      return panel && !needsNone ? selectedCode(panel.content) : [];
    };
    const refresh = () => app.commands.notifyCommandChanged(command);
    app.commands.addCommand(command, {
      label: "Run Selected Cells in the Sandbox",
      caption: "Put %%sandbox on the selected cells, or take it off",
      icon: (args) => (args.toolbar ? sandboxIcon : undefined),
      isEnabled: () => selected().length > 0,
      isToggled: () => allSandboxed(selected()),
      execute: () => {
        toggle(selected());
        refresh();
      },
    });
    notebooks.activeCellChanged.connect(refresh);
    notebooks.selectionChanged.connect(refresh);
    notebooks.widgetAdded.connect((_, panel) =>
      panel.sessionContext.kernelChanged.connect(refresh),
    );
    palette?.addItem({ command, category });
  },
};

const colours: JupyterFrontEndPlugin<void> = {
  id: "nb-sandbox:colours",
  description: "Colours %%sandbox bash cells as bash.",
  autoStart: true,
  requires: [IEditorExtensionRegistry, IEditorLanguageRegistry],
  activate(_: unknown, extensions: IEditorExtensionRegistry, languages: IEditorLanguageRegistry) {
    const make = bashColours(languages);
    extensions.addExtension({
      name: "nb-sandbox-bash",
      factory: ({ inline }) =>
        inline ? EditorExtensionRegistry.createImmutableExtension(make()) : null,
    });
  },
};

const opener: JupyterFrontEndPlugin<void> = {
  id: "nb-sandbox:opener",
  description: "Opens a notebook in the sandboxed kernel from the file browser.",
  autoStart: true,
  optional: [IFileBrowserFactory, ICommandPalette],
  activate(
    app: JupyterFrontEnd,
    browsers: IFileBrowserFactory | null,
    palette: ICommandPalette | null,
  ) {
    const selected = () =>
      [...(browsers?.tracker.currentWidget?.selectedItems() ?? [])]
        .filter((item) => item.type === "notebook")
        .map((item) => item.path);
    app.commands.addCommand("nb-sandbox:open", {
      label: "Open in a Sandbox",
      icon: sandboxIcon.bindprops({ stylesheet: "menuItem" }),
      isEnabled: ({ path }) => typeof path === "string" || selected().length > 0,
      execute: async ({ path }) => {
        try {
          for (const each of typeof path === "string" ? [path] : selected()) {
            await openInSandbox(app, each);
          }
        } catch (error) {
          await showErrorMessage("Can't open it in a sandbox", messageOf(error));
        }
      },
    });
    palette?.addItem({ command: "nb-sandbox:open", category });
  },
};

document.head.append(
  Object.assign(document.createElement("style"), { textContent: style + frames }),
);

export default [sidebar, cells, colours, opener];
