import { fillCodeCache } from "@tickflame/run/code-cache/fill";
import { fromCache, runBundle } from "@tickflame/run/code-cache/load";

let hasMissed = false;
process.once("exit", () => hasMissed && fillCodeCache(__dirname));
runBundle(
  __filename,
  "start.cjs",
  fromCache(__dirname, () => (hasMissed = true)),
);
