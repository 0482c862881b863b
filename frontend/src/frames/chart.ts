/** A chart: its spec, drawn by the host's copy of the library in a frame that can request nothing. */
import inside from "./inside/chart.ts?script";
import { messageOf } from "../link";
import { Frame } from "./frame";
import type { Chart, Order } from "./messages";

export type Library = "plotly" | "vega";
export type GetLibrary = (name: Library) => Promise<string>;

const FIRST_HEIGHT = 360;
const LEAD = "A sandbox's chart can't use the network, so this one lacks";
/** Milliseconds after which a wait for the library is explained. */
const PATIENCE = 1500;
/** One for all frames, since the browser compiles a library again for each new nonce. */
const nonce = crypto.getRandomValues(new Uint32Array(4)).join("");

export function libraryOf(chart: Chart): Library {
  return chart.grammar === "plotly" ? "plotly" : "vega";
}

export class ChartView {
  readonly library: Library;
  private readonly frame: Frame;
  private readonly theme = new MutationObserver(() => this.isDark !== isDark() && this.draw());
  private isDark = isDark();
  private hasLibrary = false;

  constructor(
    node: HTMLElement,
    private chart: Chart,
  ) {
    this.library = libraryOf(chart);
    this.frame = new Frame(node, FIRST_HEIGHT, LEAD);
  }

  async start(getLibrary: GetLibrary): Promise<void> {
    const { frame, library } = this;
    const timer = window.setTimeout(() => frame.tell("Fetching the library…"), PATIENCE);
    try {
      const script = await getLibrary(library);
      frame.onReport = ({ isReady }) => isReady && this.draw(script);
    } catch (error) {
      frame.collapse();
      return frame.tell(messageOf(error));
    } finally {
      window.clearTimeout(timer);
    }
    // Plotly compiles its WebGL commands with `Function`. Vega interprets its expressions.
    const policy =
      `default-src 'none'; script-src 'nonce-${nonce}' ${library === "plotly" ? "'unsafe-eval'" : ""};` +
      "style-src 'unsafe-inline'; img-src data: blob:; connect-src data: blob:; worker-src data: blob:;" +
      "form-action 'none'; base-uri 'none'";
    // As in Jupyter's own outputs, a picture that is too wide shrinks.
    const style = "<style>.vega-embed, svg.marks { max-width: 100%; height: auto }</style>";
    const html = `${style}<body><script nonce="${nonce}">${inside}</script>`;
    // The downloads are those of the libraries' buttons that save a picture.
    frame.load({ policy, allows: "allow-scripts allow-downloads", html, isOurs: true });
    this.theme.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
  }

  /** It must be for the same library. */
  update(chart: Chart): void {
    this.chart = chart;
    this.draw();
  }

  dispose(): void {
    this.theme.disconnect();
    this.frame.dispose();
  }

  private draw(library?: string): void {
    this.hasLibrary ||= library !== undefined;
    if (!this.hasLibrary) return;
    const { grammar, spec } = this.chart;
    this.isDark = isDark();
    this.frame.send({ grammar, spec, library, isDark: this.isDark } satisfies Order);
  }
}

function isDark(): boolean {
  return document.body.dataset.jpThemeLight === "false";
}
