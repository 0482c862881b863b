/** A browser has only so many WebGL contexts, and takes the oldest away, which blanks its chart. */

/** Milliseconds. */
const PAUSE = 1000;
/** While it stays in sight, since charts that are all in sight could take each other's for ever. */
const MAX_TRIES = 10;

export function whenBlank(node: HTMLElement, redraw: () => unknown): void {
  let [isBlank, triesLeft] = [false, 0];
  const revive = () => {
    if (!isBlank || !triesLeft) return;
    [isBlank, triesLeft] = [false, triesLeft - 1];
    redraw();
  };
  const onLoss = () => {
    isBlank = true;
    setTimeout(revive, PAUSE);
  };
  node.addEventListener("webglcontextlost", onLoss, { capture: true });
  new IntersectionObserver((entries) => {
    triesLeft = entries.at(-1)?.isIntersecting ? MAX_TRIES : 0;
    revive();
  }).observe(document.documentElement);
}
