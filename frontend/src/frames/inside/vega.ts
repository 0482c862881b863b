import { hasOwnColours, INK, PAPER, setPaper } from "./paper";
import { report } from "./reports";

/* eslint-disable @typescript-eslint/no-explicit-any -- A spec is any JSON, and the library has no types here. */
declare const vegaEmbed: any;

/** The options that a spec may set. The others name URLs, or choose how expressions are run. */
const OPTIONS = ["theme", "renderer", "scaleFactor", "formatLocale", "timeFormatLocale", "padding"];
const ACTIONS = { export: true, source: false, compiled: false, editor: false };
const DARK = {
  background: PAPER,
  view: { stroke: "#444" },
  axis: { gridColor: "#333", domainColor: "#888", tickColor: "#888" },
  text: { fill: INK },
  rule: { stroke: INK },
};

let drawn: { finalize(): void; vgSpec: { marks?: object } } | undefined;

export async function drawVega(node: HTMLElement, text: string, isDark: boolean, grammar: string) {
  const { usermeta, ...spec } = JSON.parse(text);
  const asked = usermeta?.embedOptions ?? {};
  const own = Object.fromEntries(Object.entries(asked).filter(([key]) => OPTIONS.includes(key)));
  const darkens = isDark && !own.theme && !hasOwnColours(spec);
  setPaper(node, darkens);
  // Only so can a chart know the width of its container.
  node.style.width = spec.width === "container" ? "calc(100% - 38px)" : "";
  // Once it has read the spec, Vega only logs what goes wrong.
  console.error = (...parts: unknown[]) => report({ failure: String(parts.at(-1)) });
  drawn?.finalize();
  drawn = await vegaEmbed(node, spec, {
    ...own,
    ...(darkens && { theme: "dark", config: DARK, tooltip: { theme: "dark" } }),
    mode: grammar === "vega" ? "vega" : "vega-lite",
    actions: asked.actions === false ? false : ACTIONS,
    ast: true,
    loader: { sanitize, load },
  });
  if (JSON.stringify(drawn?.vgSpec.marks ?? []).includes('"href":')) report({ lacks: "its links" });
}

/** Vega asks this before it loads data or an image, and before it follows a link. */
async function sanitize(url: string, { context }: { context?: string }): Promise<{ href: string }> {
  if (context !== "href" && url.startsWith("data:")) return { href: url };
  if (context !== "href") report({ lacks: `the ${context ?? "data"} at ${url}` });
  throw new Error("It can't use the network.");
}

async function load(url: string): Promise<string> {
  return (await fetch((await sanitize(url, {})).href)).text();
}
