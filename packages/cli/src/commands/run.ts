import { exitAs, record } from "@tickflame/hosts";
import { printJson } from "../text/print.ts";
import { addRecordingFlags, type RecordingFlags, requestOf } from "../wrap/recording-flags.ts";
import type { DefineCommand } from "./list.ts";

export const define: DefineCommand = (command) => {
  addRecordingFlags(command.description("instrument a program as it loads, record it, and print a summary")).action(
    async (words: string[], flags: RecordingFlags) => {
      const request = requestOf(words, flags);
      const pass = await record(request);
      const { passAsJson, printSummary, printWarnings } = await import("../wrap/summary.ts");
      printWarnings(pass);
      printSummary(request, pass);
      if (flags.json) printJson(passAsJson(pass));
      exitAs(pass.ended);
    },
  );
};
