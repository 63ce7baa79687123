import fs from "node:fs";
import path from "node:path";
import { type BuildOptions, buildSync, type Plugin } from "esbuild";
import { minify, minify_sync } from "terser";
import { type Bundle, nameless } from "../../scripts/bundle.ts";
import { PRIVATE_MEMBERS } from "./src/browser/private-members.ts";

/** Bundles a part of the runtime as a string literal, which holds the body of a CommonJS module. */
function embed(entry: string, options: Omit<BuildOptions, "write"> = {}): string {
  const { outputFiles } = buildSync({
    absWorkingDir: import.meta.dirname,
    entryPoints: [path.join(import.meta.dirname, entry)],
    bundle: true,
    write: false,
    platform: "node",
    target: "node20",
    format: "cjs",
    // This writes the memory layout's constants into the probes as numbers.
    minifySyntax: true,
    define: { ON_NODE: "true" },
    minifyWhitespace: true,
    lineLimit: 200,
    ...options,
  });
  return JSON.stringify(outputFiles[0].text);
}

const define = {
  RECORDER_SOURCE: embed("src/node/runtime.ts"),
  SESSION_SOURCE: embed("src/node/session.ts"),
  FINISHER_SOURCE: embed("src/node/finisher.ts", nameless),
  HELPER_SOURCE: embed("src/node/helper.ts", nameless),
};

const forBrowsers: BuildOptions = { platform: "browser", target: "es2022", minify: true };
const mangleProps = new RegExp(`^(?:${PRIVATE_MEMBERS.join("|")})$`);
const ticker: string = JSON.parse(embed("src/browser/ticker.ts", { ...forBrowsers, mangleProps, format: "esm" }));
const TICKER_SOURCE = JSON.stringify(minify_sync(ticker, { module: true, ecma: 2020, compress: { passes: 3 } }).code);
const browser: BuildOptions = { ...forBrowsers, mangleProps, define: { ...define, TICKER_SOURCE, ON_NODE: "false" } };

const PAGE_API = "register1,pause,resume,mark,flush,saveRecording,traceAllocations";

/** All in one function, because a bundler that is asked to `require` a module declares each of its top-level names twice. */
const enclosed: BuildOptions = {
  ...browser,
  // Terser needs the comments that mark a call as pure, to drop the tables that only Node uses.
  minify: false,
  minifySyntax: true,
  format: "iife",
  banner: { js: "let found;" },
  footer: { js: `const{${PAGE_API}}=found;export{${PAGE_API}};` },
};

/** Terser writes constants in, which keeps a page's runtime within its 8 KB. Functions stay as the hot path has them. */
const squeeze: Plugin = {
  name: "terser",
  setup({ initialOptions: { outfile }, onEnd }) {
    onEnd(async () => {
      const compress = { passes: 3, pure_getters: true, reduce_funcs: false, inline: 2 } as const;
      const { code } = await minify(fs.readFileSync(outfile!, "utf8"), { module: true, ecma: 2020, compress });
      fs.writeFileSync(outfile!, code!);
    });
  },
};

export const bundles: Bundle[] = [
  { entry: "src/index.ts", output: "runtime/runtime.cjs", options: { define } },
  { entry: "src/index.ts", output: "runtime/runtime.mjs", options: { define } },
  { entry: "src/browser/index.ts", output: "browser/runtime.mjs", options: { ...enclosed, plugins: [squeeze] } },
  { entry: "src/browser/dev.ts", output: "browser/dev.mjs", options: browser },
  { entry: "src/browser/anywhere.ts", output: "browser/anywhere.mjs", options: browser },
];
