/** How JupyterLab draws a sandbox's charts, and its outputs that have script. */
import type { IRenderMime, IRenderMimeRegistry } from "@jupyterlab/rendermime";
import { Panel, Widget } from "@lumino/widgets";

import { ChartView, type Library, libraryOf } from "../frames/chart";
import type { Frame } from "../frames/frame";
import { CHART, type Chart, PAGE, type Page } from "../frames/messages";
import { offer, showPage } from "../frames/page";
import { askServer, HAS_SERVER } from "./connection";
import type { Scripts } from "./scripts";

/** Before every form that Jupyter and other extensions know. */
const RANK = -15;

const libraries = new Map<Library, Promise<string>>();

async function fetchLibrary(name: Library): Promise<string> {
  if (!HAS_SERVER)
    throw new Error("To draw this chart, restart Jupyter, so that it loads nb-sandbox.");
  const response = await askServer(`libraries/${name}`);
  return ((await response.json()) as { script: string }).script;
}

/** After a failure, the next chart asks again. */
function getLibrary(name: Library): Promise<string> {
  const script = libraries.get(name) ?? fetchLibrary(name);
  libraries.set(name, script);
  script.catch(() => libraries.delete(name));
  return script;
}

class ChartOutput extends Widget implements IRenderMime.IRenderer {
  private view: ChartView | undefined;
  /** Each frame has a copy of the library, so a chart waits until it is scrolled to. */
  private readonly sight = new IntersectionObserver(
    (entries) => {
      if (!entries.some((each) => each.isIntersecting)) return;
      this.sight.disconnect();
      void this.view?.start(getLibrary);
    },
    { scrollMargin: "600px" } as IntersectionObserverInit,
  );

  async renderModel(model: IRenderMime.IMimeModel): Promise<void> {
    const chart = (model.data[CHART] ?? {}) as unknown as Chart;
    if (this.view?.library === libraryOf(chart)) return this.view.update(chart);
    this.view?.dispose();
    this.view = new ChartView(this.node, chart);
    this.sight.observe(this.node);
  }

  dispose(): void {
    this.sight.disconnect();
    this.view?.dispose();
    super.dispose();
  }
}

class PageOutput extends Panel implements IRenderMime.IRenderer {
  private frame: Frame | undefined;
  private draw = (): void => undefined;

  constructor(
    private readonly registry: IRenderMimeRegistry,
    private readonly scripts: Scripts,
  ) {
    super();
    scripts.listeners.add(this.onChange);
  }

  async renderModel(model: IRenderMime.IMimeModel): Promise<void> {
    const { [PAGE]: form, ...rest }: Record<string, unknown> = model.data;
    // The form for other editors runs at once. Sanitised HTML never has a frame.
    if (String(rest["text/html"]).includes("<iframe")) delete rest["text/html"];
    const page = (form ?? {}) as Page;
    const id = String((model.metadata[PAGE] as { id?: unknown } | undefined)?.id);
    const show = () => {
      this.draw = () => undefined;
      this.clear();
      this.frame = showPage(this.add(new Widget()).node, [...this.scripts.libraries(), page]);
    };
    this.clear();
    this.draw = () => !page.library && this.scripts.mayRun(id) && show();
    if (!page.library) {
      offer(this.add(new Widget()).node, () => {
        show();
        return this.scripts.agree(id, this.node);
      });
    }
    const mimeType = this.registry.preferredMimeType(
      rest as typeof model.data,
      model.trusted ? "any" : "ensure",
    );
    const still = mimeType ? this.add(this.registry.createRenderer(mimeType)) : undefined;
    await still?.renderModel(model);
    this.draw();
  }

  dispose(): void {
    this.scripts.listeners.delete(this.onChange);
    this.clear();
    super.dispose();
  }

  private readonly onChange = (): void => this.draw();

  private add<T extends Widget>(widget: T): T {
    this.addWidget(widget);
    return widget;
  }

  private clear(): void {
    this.frame?.dispose();
    for (const widget of [...this.widgets]) widget.dispose();
  }
}

/** Both are safe in an untrusted notebook: a file's script runs only after a click, in a frame. */
export function drawOutputs(registry: IRenderMimeRegistry, scripts: Scripts): void {
  const add = (mimeType: string, createRenderer: () => IRenderMime.IRenderer) =>
    registry.addFactory({ safe: true, mimeTypes: [mimeType], createRenderer }, RANK);
  add(CHART, () => new ChartOutput());
  add(PAGE, () => new PageOutput(registry, scripts));
}
