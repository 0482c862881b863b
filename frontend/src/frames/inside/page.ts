/** Runs ahead of an output's own script. */
import { lacksUrl, NESTED, reportHeight } from "./reports";

const own = `<script>window.name = "${NESTED}"; ${document.currentScript?.textContent}</script>`;

if (window.name !== NESTED) {
  addEventListener("load", () => {
    reportHeight();
    new ResizeObserver(reportHeight).observe(document.documentElement);
  });
  addEventListener("DOMContentLoaded", () => {
    for (const frame of document.querySelectorAll("iframe")) frame.srcdoc &&= own + frame.srcdoc;
  });
}

// With no internet, a library fails in silence.
addEventListener(
  "error",
  ({ target }) => target instanceof HTMLScriptElement && lacksUrl(target.src || "a script"),
  { capture: true },
);
