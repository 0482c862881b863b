/** An output that has script: an offer in its place, and after a click a frame. */
import { render } from "preact";

import policy from "../../../nb_sandbox/displays/page-policy.txt";
import { Button } from "../view/parts";
import { Frame } from "./frame";
import inside from "./inside/page.ts?script";
import type { Page } from "./messages";

const FIRST_HEIGHT = 480;
const LEAD = "This output could not load";

export function offer(node: HTMLElement, onClick: () => unknown): void {
  node.className = "nbs-frame-offer";
  render(
    <>
      <Button onClick={onClick}>Show it</Button>
      <span>This output has script. Once shown, it could send out what the sandbox holds.</span>
    </>,
    node,
  );
}

/** `pages` has the libraries first. */
export function showPage(node: HTMLElement, pages: Page[]): Frame {
  const frame = new Frame(node, FIRST_HEIGHT, LEAD);
  // Such pages assume white paper, whatever the notebook's theme.
  const start = `<style>html{background:#fff}</style><script>${inside}</script>`;
  const html = start + pages.map((each) => String(each.html)).join("");
  frame.load({ policy, allows: "allow-scripts", html });
  return frame;
}
