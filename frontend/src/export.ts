/** Draws the outputs that nb_sandbox/notebook/export/ has written into a page of nbconvert's. */
import { ChartView, type Library } from "./frames/chart";
import style from "./frames/frames.css";
import type { Chart, Page } from "./frames/messages";
import { offer, showPage } from "./frames/page";

function read<T>(kind: string): [T, HTMLElement][] {
  const found = [...document.querySelectorAll(`script.${kind}`)];
  return found.map((each) => [
    JSON.parse(each.textContent ?? ""),
    each.parentElement as HTMLElement,
  ]);
}

const [[libraries] = []] =
  read<Record<Library, { script?: string; error?: string }>>("nbs-libraries");
const outputs = read<{ chart?: Chart; page?: Page }>("nbs-output");
/** The latest of each name. */
const loaded = new Map(
  outputs.flatMap(([{ page }]) => (page?.library ? [[page.library, page] as const] : [])),
);

async function getLibrary(name: Library): Promise<string> {
  const { script, error } = libraries?.[name] ?? {};
  if (!script) throw new Error(error);
  return script;
}

document.head.append(Object.assign(document.createElement("style"), { textContent: style }));
for (const [{ chart, page }, node] of outputs) {
  if (chart) {
    void new ChartView(node, chart).start(getLibrary);
  } else if (page && !page.library) {
    const bar = node.insertBefore(document.createElement("div"), node.firstChild);
    offer(bar, () => showPage(node, [...loaded.values(), page]));
  }
}
