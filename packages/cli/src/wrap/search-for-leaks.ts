// Joins the leak finder to the ways of starting a command: plainly, or instrumented for its allocations.
import { launch, type OnPort, type Pass, record, type Request, ServedProgram } from "@tickflame/hosts";
import { addAllocationStacks, type LeakSettings, type Search, watchCommand } from "@tickflame/leaks/command";
import { note } from "../text/print.ts";

export interface SearchOptions {
  everyMs?: number;
  onPort?: OnPort;
  stdoutToStderr?: boolean;
  /** The recording that gives the allocation stacks. */
  tracing?: Request;
}

const PROGRESS_EVERY_MS = 5000;

/** Whole lines, because one that is rewritten in place would garble the program's own output. */
function makeProgress(): (count: number, total: number) => void {
  let shownMs = -Infinity;
  return (count, total) => {
    const isMilestone = count === total || count % Math.ceil(total / 5) === 0;
    if (!isMilestone && performance.now() - shownMs < PROGRESS_EVERY_MS) return;
    shownMs = performance.now();
    note(`checkpoint ${count} of ${total}`);
  };
}

export async function searchForLeaks(
  command: string[],
  settings: LeakSettings,
  options: SearchOptions,
): Promise<Search> {
  const { everyMs, onPort, stdoutToStderr, tracing } = options;
  const program = onPort && new ServedProgram(onPort, note);
  const begin = program ? program.launch.bind(program) : launch;
  let pass: Pass | undefined;
  const search = await watchCommand(settings, {
    everyMs,
    program,
    stdoutToStderr,
    async launch({ preload, env, onStart }) {
      const watched = { preloads: [preload], stdoutToStderr, onGroupStart: onStart };
      const start: typeof launch = (words, more) => begin(words, { ...watched, env: { ...more?.env, ...env } });
      if (!tracing) return start(command);
      pass = await record({ ...tracing, launch: start });
      return pass.ended;
    },
    onCheckpoint: makeProgress(),
    onNote: note,
  });
  if (search.report && pass?.finished) addAllocationStacks(search.report, pass.finished.profile);
  if (pass?.reason) search.report?.warnings.push(`There are no allocation stacks. ${pass.reason}`);
  return search;
}
