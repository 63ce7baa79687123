import type { Bundle } from "../../scripts/bundle.ts";

/** Reading and parsing the bundle is a part of every command. Names stay, for stack traces. */
const compact = { minifyWhitespace: true, minifySyntax: true, lineLimit: 200 };

export const bundles: Bundle[] = [
  { entry: "src/bin/tickflame.ts", output: "cli.cjs", bin: true, options: compact },
  { entry: "src/bin/instrument.ts", output: "instrument.cjs", bin: true, options: compact },
  { entry: "src/library.ts", output: "index.cjs" },
];
