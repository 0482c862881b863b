import { hasOwnColours, INK, PAPER, setPaper } from "./paper";
import { report } from "./reports";

/* eslint-disable @typescript-eslint/no-explicit-any -- A spec is any JSON, and the library has no types here. */
declare const Plotly: any;
declare const PlotlyGeoAssets: { topojson: object };

/** As in Plotly's own extension. */
const HEIGHT = 360;
const DEFAULT_BACKGROUND = "#E5ECF6";
/** For each colour of the default template. */
const DARK = new Map([
  ["white", PAPER],
  ["#2a3f5f", INK],
  [DEFAULT_BACKGROUND, "#262d38"],
  ["#EBF0F8", "#262d38"],
  ["#C8D4E3", "#3b4657"],
]);
const NO_SHAPES = { type: "GeometryCollection", geometries: [] };
const LAYERS = ["coastlines", "land", "ocean", "lakes", "rivers", "countries", "subunits"];

export async function drawPlotly(node: HTMLElement, spec: string, isDark: boolean): Promise<void> {
  const { data = [], layout = {}, frames, config } = JSON.parse(spec, withoutUrls(spec));
  const { template, ...own } = layout;
  const isDefault = template?.layout?.plot_bgcolor === DEFAULT_BACKGROUND;
  const darkens = isDark && isDefault && !hasOwnColours([data, own]);
  if (darkens) layout.template = darkened(template);
  setPaper(node, darkens);
  withoutTiles(data, layout);
  // The library would fetch these, and draw nothing at all without them.
  PlotlyGeoAssets.topojson = new Proxy({}, { get: noOutlines });
  node.style.height = `${Number(layout.height) || HEIGHT}px`;
  const types: unknown[] = data.map((each: any) => each.type);
  const drawn = await Plotly.newPlot(node, {
    ...{ data, layout, frames },
    config: { responsive: true, ...config, displaylogo: false, showSendToCloud: false },
  });
  // In silence, the library takes a kind of trace that it doesn't have for an empty scatter plot.
  const unknown = types.find((type, at) => type && type !== (drawn._fullData?.[at]?.type ?? type));
  if (unknown) throw new Error(`Jupyter's plotly.js ${Plotly.version} has no ${unknown} traces.`);
}

function darkened(template: object): object {
  const dark = JSON.parse(JSON.stringify(template), (_, value) => DARK.get(value) ?? value);
  // The library paints a pressed button light, whatever the template says.
  const buttons = { bgcolor: "#c8d4e3", font: { color: PAPER } };
  dark.layout.updatemenudefaults = buttons;
  dark.layout.xaxis = { ...dark.layout.xaxis, rangeselector: buttons };
  return dark;
}

/** A reviver slows the parsing of a large chart, so it is used only where it has work. */
function withoutUrls(spec: string) {
  if (!/"(source|geojson|topojsonURL|plotlyServerURL)"/.test(spec)) return undefined;
  return (key: string, value: unknown) => {
    const isUrl = /^(source|geojson|\w+URL)$/.test(key) && typeof value === "string";
    if (!isUrl || value.startsWith("data:")) return value;
    if (!key.endsWith("URL"))
      report({ lacks: `the ${key === "source" ? "image or layer" : "shapes"} at ${value}` });
  };
}

function withoutTiles(data: any[], layout: any): void {
  for (const { type, subplot } of data) {
    const kind = /^(?:scatter|choropleth|density)(map.*)/.exec(type)?.[1];
    if (!kind) continue;
    const map = (layout[subplot ?? kind] ??= {});
    const layers = map.layers?.filter((each: any) => !Array.isArray(each.source));
    if (map.style !== "white-bg" || layers?.length !== map.layers?.length)
      report({ lacks: "map tiles" });
    Object.assign(map, { style: "white-bg", layers });
  }
}

function noOutlines(): object {
  report({ lacks: "the outlines of countries" });
  const objects = Object.fromEntries(LAYERS.map((name) => [name, NO_SHAPES]));
  return { type: "Topology", arcs: [], objects };
}
