import { type Bundle, compact, nameless } from "../../scripts/bundle.ts";
import { COMMANDS } from "./src/commands/list.ts";

/** What `run` needs once its command has started, and `narrow`. */
const finishing = [
  "src/commands/narrow.ts",
  "src/wrap/summary.ts",
  "../hosts/src/command/conclude.ts",
  "../hosts/src/command/launch-under-load.ts",
];
const others = Object.keys(COMMANDS).flatMap((name) =>
  /^(?:run|narrow)$/.test(name) ? [] : `src/commands/${name}.ts`,
);

export const bundles: Bundle[] = [
  { entry: "src/bin/tickflame.ts", output: "cli.cjs", bin: true },
  {
    entry: "src/bin/start.ts",
    output: "start.cjs",
    apart: [
      { holder: "finish.cjs", entries: finishing },
      { holder: "commands.cjs", entries: others },
    ],
    options: nameless,
  },
  { entry: "src/bin/instrument.ts", output: "instrument.cjs", bin: true },
  { entry: "src/library.ts", output: "index.cjs", options: compact },
];
