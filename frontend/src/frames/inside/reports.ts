/** What every frame tells its page: its height, and what it asked for in vain. */
import type { Report } from "../messages";

/** The name of a frame that an output has made within its own, as Folium does. */
export const NESTED = "nested";

export function report(message: Report): void {
  (window.name === NESTED ? parent : window).parent.parent.postMessage(message, "*");
}

let excess = 0;

export function reportHeight(): void {
  const root = document.documentElement;
  const height = Math.ceil(root.getBoundingClientRect().height) + innerHeight - root.clientHeight;
  // A page that is as high as its frame, and a little more, would grow without end.
  if (height !== innerHeight && height - innerHeight !== excess) report({ height });
  excess = height - innerHeight;
}

/** Only its server, if that is all that it has in common with many others, as a map's tiles do. */
export function lacksUrl(url: string): void {
  report({ lacks: /^https?:\/\/[^/]+/.exec(url)?.[0] ?? url });
}

document.addEventListener("securitypolicyviolation", ({ blockedURI }) =>
  lacksUrl(/^(inline|eval)$/.test(blockedURI) ? "script of its own" : blockedURI),
);
