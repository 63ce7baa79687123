import type { Bundle } from "../../scripts/bundle.ts";

export const bundles: Bundle[] = [
  { entry: "src/bin/tickflame.ts", output: "cli.cjs", bin: true },
  { entry: "src/bin/instrument.ts", output: "instrument.cjs", bin: true },
  { entry: "src/library.ts", output: "index.cjs" },
];
