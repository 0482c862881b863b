/** The colours of a chart in a dark theme. */
export const PAPER = "#111";
export const INK = "#e0e0e0";

const OWN_COLOURS =
  /(bgcolor|"background)":|"fill":\{|"(black|#000(000)?|rgba?\(0, ?0, ?0[,)].*?)"/i;

/** A chart that names a background, or draws in black, was made for the paper that it has. */
export function hasOwnColours(spec: object): boolean {
  return OWN_COLOURS.test(JSON.stringify(spec));
}

export function setPaper(node: HTMLElement, isDark: boolean): void {
  node.style.background = isDark ? PAPER : "#fff";
  node.style.color = isDark ? INK : "#000";
  node.style.colorScheme = isDark ? "dark" : "light";
}
