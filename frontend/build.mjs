// Builds what the wheel ships: the view as one module for anywidget, and the Lab extension.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const EXTENSION = "../jupyter-config/labextensions/nb-sandbox";
const licence = readFileSync("node_modules/preact/LICENSE", "utf8").trim();
const loader = { ".css": "text", ".py": "text" };
const shared = { bundle: true, format: "esm", target: "es2020", loader };

await build({
  ...shared,
  entryPoints: ["src/widget.ts"],
  outfile: "../nb_sandbox/notebook/panel/view.js",
  minify: true,
  banner: { js: `/* Built from frontend/. It includes Preact:\n\n${licence} */` },
});
await build({
  ...shared,
  entryPoints: ["src/lab/index.ts"],
  outfile: "lib/index.js",
  external: ["@codemirror/*", "@jupyterlab/*", "@lumino/*"],
});
execFileSync("jupyter-builder", ["build", "."], { stdio: "inherit" });
writeFileSync(`${EXTENSION}/static/preact-license.txt`, `${licence}\n`);
