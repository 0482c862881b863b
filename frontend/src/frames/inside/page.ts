/** Runs ahead of an output's own script. */
import { lacksUrl, reportHeight } from "./reports";

addEventListener("load", () => {
  reportHeight();
  new ResizeObserver(reportHeight).observe(document.documentElement);
});

// With no internet, a library fails in silence.
addEventListener(
  "error",
  ({ target }) => target instanceof HTMLScriptElement && lacksUrl(target.src || "a script"),
  { capture: true },
);
