import { exitAs } from "@tickflame/hosts";
import { TickflameError } from "@tickflame/profile";
import { InvalidArgumentError } from "commander";
import { printJson } from "../text/print.ts";
import { narrow } from "../wrap/narrow.ts";
import { addRecordingFlags, type RecordingFlags, requestOf } from "../wrap/recording-flags.ts";
import { passAsJson, printSummary } from "../wrap/summary.ts";
import type { DefineCommand } from "./list.ts";

function passCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("It takes a whole number, 1 or more.");
  return Number(text);
}

export const define: DefineCommand = (command) => {
  command
    .description("survey a program, then run it again with only the slow functions instrumented")
    .option("--passes <n>", "how many times the program runs, the survey included", passCount, 2);
  addRecordingFlags(command).action(async (words: string[], flags: RecordingFlags & { passes: number }) => {
    const request = requestOf(words, flags);
    if (request.options.count || request.options.allocations) {
      const flag = request.options.count ? "--count times nothing" : "--allocations needs every function";
      throw new TickflameError(`${flag}, so there is nothing to narrow. Use it with "tickflame run".`);
    }
    const { passes, sameWork } = await narrow(request, flags.passes);
    const last = passes.at(-1)!;
    printSummary(request, last, passes[0].finished?.profile);
    if (flags.json) printJson({ ...passAsJson(last), sameWork, passes: passes.map(passAsJson) });
    exitAs(last.ended);
  });
};
