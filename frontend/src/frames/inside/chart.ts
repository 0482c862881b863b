/** The only script of a chart's frame, besides the library that the page sends it. */
import { messageOf } from "../../link";
import type { Order } from "../messages";
import { whenBlank } from "./contexts";
import { drawPlotly } from "./plotly";
import { report, reportHeight } from "./reports";
import { drawVega } from "./vega";

const { nonce } = document.currentScript as HTMLScriptElement;
const node = document.body.appendChild(document.createElement("div"));
let turn = Promise.resolve();
const size = new ResizeObserver(reportHeight);
let latest: Order | undefined;

async function draw({ grammar, spec, library, isDark }: Order): Promise<void> {
  try {
    if (library) {
      document.head.append(
        Object.assign(document.createElement("script"), { nonce, text: library }),
      );
    }
    await (grammar === "plotly"
      ? drawPlotly(node, spec, isDark)
      : drawVega(node, spec, isDark, grammar));
  } catch (error) {
    report({ failure: messageOf(error) });
  }
  reportHeight();
  size.observe(document.documentElement);
  report({ isDrawn: true });
}

addEventListener("message", ({ source, data }: MessageEvent<Order>) => {
  if (source !== parent.parent) return;
  latest = { ...data, library: undefined };
  turn = turn.then(() => draw(data));
});

whenBlank(node, () => (turn = turn.then(() => latest && draw(latest))));

// A library can make a link out of a spec's text. A browser may look its host up before any click.
new MutationObserver(() => {
  for (const link of node.querySelectorAll("svg a[*|href], .maplibregl-map a[href]")) {
    for (const name of ["href", "xlink:href"]) link.removeAttribute(name);
    report({ lacks: "its links" });
  }
}).observe(node, { subtree: true, childList: true });

report({ isReady: true });
