import path from "node:path";
import { type BuildOptions, buildSync } from "esbuild";
import type { Bundle } from "../../scripts/bundle.ts";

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
    ...options,
  });
  return JSON.stringify(outputFiles[0].text);
}

const define = {
  RECORDER_SOURCE: embed("src/node/runtime.ts"),
  SESSION_SOURCE: embed("src/node/session.ts"),
  HELPER_SOURCE: embed("src/node/helper.ts"),
};

const forBrowsers: BuildOptions = { platform: "browser", target: "es2022", minify: true };
const TICKER_SOURCE = embed("src/browser/ticker.ts", { ...forBrowsers, format: "iife" });
/** Members that never leave the bundle: no JSON, message or other copy of the runtime has them. */
const PRIVATE_MEMBERS = `
  choice thinsWhenHot ticking paused reading untilReview credit reviewedUs tickUs nowUs runUs pendingUs opened resolved
  parentSpan parentFunction outerSpan runningUs since place counted observe generation switched toCheck classCount
  platform isProxy declareClass nowMs canTick wakeHelper pulse drain startSampling replaceProbes saveNames saveMark
  saveClass counts stats frames waits paths tallies senders histograms ring ids span built hot last current names stack`;
const mangleProps = new RegExp(`^(?:${PRIVATE_MEMBERS.trim().split(/\s+/).join("|")})$`);
const browser: BuildOptions = { ...forBrowsers, mangleProps, define: { ...define, TICKER_SOURCE } };

export const bundles: Bundle[] = [
  { entry: "src/index.ts", output: "runtime/runtime.cjs", options: { define } },
  { entry: "src/index.ts", output: "runtime/runtime.mjs", options: { define } },
  { entry: "src/browser/index.ts", output: "browser/runtime.mjs", options: browser },
  { entry: "src/browser/dev.ts", output: "browser/dev.mjs", options: browser },
  { entry: "src/browser/anywhere.ts", output: "browser/anywhere.mjs", options: browser },
];
