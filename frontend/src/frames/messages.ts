/** What passes between a page and its frames. A frame's words are hostile. */

export const CHART = "application/vnd.nb-sandbox.chart.v1+json";
export const PAGE = "application/vnd.nb-sandbox.page.v1+json";

/** As nb_sandbox/displays/charts.py makes it. One from a file may be anything. */
export interface Chart {
  grammar: string;
  /** JSON. */
  spec: string;
}

/** With `library`, it shows nothing itself, and other pages begin with it. */
export interface Page {
  html: string;
  library?: string;
}

/** The library is in the first order that a frame gets. */
export interface Order extends Chart {
  library?: string;
  isDark: boolean;
}

export interface Report {
  /** It has loaded, as it does again whenever its cell is moved. */
  isReady?: boolean;
  isDrawn?: boolean;
  height?: number;
  /** What it asked for and can't have. */
  lacks?: string;
  failure?: string;
}
