// Builds what the wheel ships: the view for anywidget, an export's script, and the Lab extension.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "esbuild";

const EXTENSION = "../jupyter-config/labextensions/nb-sandbox";
const licence = readFileSync("node_modules/preact/LICENSE", "utf8").trim();
const loader = { ".css": "text", ".py": "text", ".txt": "text" };
const script = { bundle: true, format: "iife", target: "es2020", minify: true };

// `import text from "./x.ts?script"` gives what a frame is to run.
const asScript = {
  name: "script",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /\?script$/ }, ({ path, resolveDir }) => ({
      path: resolve(resolveDir, path.replace("?script", "")),
      suffix: "?script",
    }));
    onLoad({ filter: /\.ts$/ }, async ({ path, suffix }) => {
      if (!suffix) return undefined;
      const { outputFiles } = await build({ ...script, entryPoints: [path], write: false });
      return { contents: outputFiles[0].text, loader: "text" };
    });
  },
};
const shared = { bundle: true, format: "esm", target: "es2020", loader, plugins: [asScript] };
const banner = { js: `/* Built from frontend/. It includes Preact:\n\n${licence} */` };

await build({
  ...shared,
  entryPoints: ["src/widget.ts"],
  outfile: "../nb_sandbox/notebook/panel/view.js",
  minify: true,
  banner,
});
await build({
  ...shared,
  ...script,
  entryPoints: ["src/export.ts"],
  outfile: "../nb_sandbox/notebook/export/draw.js",
  banner,
});
await build({
  ...shared,
  entryPoints: ["src/lab/index.ts"],
  outfile: "lib/index.js",
  external: ["@codemirror/*", "@jupyterlab/*", "@lumino/*"],
});
execFileSync("jupyter-builder", ["build", "."], { stdio: "inherit" });
writeFileSync(`${EXTENSION}/static/preact-license.txt`, `${licence}\n`);
