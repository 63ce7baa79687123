import path from "node:path";
import { buildSync } from "esbuild";
import type { Bundle } from "../../scripts/bundle.ts";

/** Bundles a part of the runtime as a string literal, which holds the body of a CommonJS module. */
function embed(entry: string): string {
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
  });
  return JSON.stringify(outputFiles[0].text);
}

const define = {
  RECORDER_SOURCE: embed("src/node/runtime.ts"),
  SESSION_SOURCE: embed("src/node/session.ts"),
  HELPER_SOURCE: embed("src/node/helper.ts"),
};

export const bundles: Bundle[] = [
  { entry: "src/index.ts", output: "runtime/runtime.cjs", options: { define } },
  { entry: "src/index.ts", output: "runtime/runtime.mjs", options: { define } },
];
