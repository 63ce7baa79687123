import { type Bundle, compact } from "../../scripts/bundle.ts";

export const bundles: Bundle[] = [
  { entry: "src/bin/tickflame.ts", output: "cli.cjs", bin: true, options: compact },
  { entry: "src/bin/instrument.ts", output: "instrument.cjs", bin: true },
  { entry: "src/library.ts", output: "index.cjs", options: compact },
];
