import path from "node:path";
import { type BuildOptions, buildSync } from "esbuild";
import type { Bundle } from "../../scripts/bundle.ts";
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
    minifyWhitespace: true,
    lineLimit: 200,
    ...options,
  });
  return JSON.stringify(outputFiles[0].text);
}

const define = {
  RECORDER_SOURCE: embed("src/node/runtime.ts"),
  SESSION_SOURCE: embed("src/node/session.ts"),
  FINISHER_SOURCE: embed("src/node/finisher.ts"),
  HELPER_SOURCE: embed("src/node/helper.ts"),
};

const forBrowsers: BuildOptions = { platform: "browser", target: "es2022", minify: true };
const mangleProps = new RegExp(`^(?:${PRIVATE_MEMBERS.join("|")})$`);
const TICKER_SOURCE = embed("src/browser/ticker.ts", { ...forBrowsers, mangleProps, format: "esm", lineLimit: 0 });
const browser: BuildOptions = { ...forBrowsers, mangleProps, define: { ...define, TICKER_SOURCE } };

/**
 * The recorder exports nothing, and each of these takes the API from where it put it. So a page that both imports and
 * requires the runtime has one copy, and a bundler adds none of the code that turns an ES module into CommonJS.
 */
const facade: BuildOptions = { ...forBrowsers, external: ["./recorder.js"] };

export const bundles: Bundle[] = [
  { entry: "src/index.ts", output: "runtime/runtime.cjs", options: { define } },
  { entry: "src/index.ts", output: "runtime/runtime.mjs", options: { define } },
  { entry: "src/browser/install.ts", output: "browser/recorder.js", options: { ...browser, format: "iife" } },
  { entry: "src/browser/untyped.json", output: "browser/package.json", options: { loader: { ".json": "copy" } } },
  { entry: "src/browser/for-import.ts", output: "browser/runtime.mjs", options: facade },
  { entry: "src/browser/for-require.cts", output: "browser/runtime.cjs", options: facade },
  { entry: "src/browser/dev.ts", output: "browser/dev.mjs", options: browser },
  { entry: "src/browser/anywhere.ts", output: "browser/anywhere.mjs", options: browser },
];
