import { type Bundle, compact } from "../../scripts/bundle.ts";

// These find each other, and know tickflame's own objects, by being in the top folder of dist/.
export const bundles: Bundle[] = [
  { entry: "src/index.ts", output: "leaks.cjs" },
  { entry: "src/program/preload.ts", output: "leaks-preload.cjs" },
  { entry: "src/watch/worker.ts", output: "leaks-worker.cjs", options: compact },
];
