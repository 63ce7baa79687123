import { type Bundle, compact, nameless } from "../../scripts/bundle.ts";
import { COMMANDS } from "./src/commands/list.ts";

/** All but what `run` needs to start its command. */
const later = [
  ...Object.keys(COMMANDS).flatMap((name) => (name === "run" ? [] : `src/commands/${name}.ts`)),
  "src/wrap/summary.ts",
  "../hosts/src/command/conclude.ts",
  "../hosts/src/command/launch-under-load.ts",
];

export const bundles: Bundle[] = [
  { entry: "src/bin/tickflame.ts", output: "cli.cjs", bin: true },
  {
    entry: "src/bin/start.ts",
    output: "start.cjs",
    apart: { holder: "commands.cjs", entries: later },
    options: nameless,
  },
  { entry: "src/bin/instrument.ts", output: "instrument.cjs", bin: true },
  { entry: "src/library.ts", output: "index.cjs", options: compact },
];
