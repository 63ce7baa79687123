// With no wrapper, a run begins when instrumented code first runs. A program that fails to load would leave none, and
// the run before would be taken for it.
import fs from "node:fs";
import path from "node:path";
import { announceRun, findRoot, givenOutDir, isOn, readVariable } from "@tickflame/run";

/** Only for a script of the project. With the loader in a shell's `NODE_OPTIONS`, tools such as tickflame get it too. */
export function announceProgram(entry: string): void {
  const id = readVariable("run");
  if (entry === "" || id === undefined || isOn("wrapped")) return;
  try {
    const root = findRoot();
    const fromRoot = path.relative(root, fs.existsSync(entry) ? fs.realpathSync(entry) : entry);
    const isOwn =
      !path.isAbsolute(fromRoot) &&
      !fromRoot.split(path.sep).some((name) => /^(?:\.\.|node_modules|\.yarn)$/.test(name));
    if (isOwn)
      announceRun(givenOutDir(), id, { command: ["node", ...process.execArgv, ...process.argv.slice(1)], root });
  } catch {
    // The runtime says that the folder can't be written, if it comes to record anything.
  }
}
