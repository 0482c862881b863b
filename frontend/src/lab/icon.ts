import { LabIcon } from "@jupyterlab/ui-components";

export const sandboxIcon = new LabIcon({
  name: "nb-sandbox:icon",
  svgstr:
    '<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">' +
    '<path class="jp-icon3" fill="#616161" fill-rule="evenodd" d="M12 1.5 3.5 5v6.3c0 5.2 3.5 ' +
    "9.6 8.5 11.2 5-1.6 8.5-6 8.5-11.2V5zm0 2.2 6.5 2.7v4.9c0 4.1-2.6 7.6-6.5 " +
    '9.1-3.9-1.5-6.5-5-6.5-9.1V6.4zM9.5 8v7.5l6.2-3.75z"/></svg>',
});
