// V8 measures coverage by offsets in the text that it ran, and probes are a part of that.
import path from "node:path";
import type { LoadLog } from "@tickflame/run";

/** Node's test runner gives its children a folder of this name in place of its flag. */
const TEST_RUNNERS_FOLDER = /^node-coverage-/;

/** Call it for a file that is about to get probes. Returns true if it must not. */
export function givesWayToCoverage(log: LoadLog): boolean {
  const folder = process.env.NODE_V8_COVERAGE;
  if (!folder) return false;
  if (process.execArgv.includes("--experimental-test-coverage") || TEST_RUNNERS_FOLDER.test(path.basename(folder))) {
    // It lays the offsets over the files on disk, and would report code as covered that never ran.
    const problem =
      "Probes would falsify the coverage of Node's test runner, so its files run as they are, and no call is counted. " +
      "Record without --experimental-test-coverage.";
    log.lost({ problem, advice: "" });
    return true;
  }
  log.warn(
    "warning: V8's coverage (NODE_V8_COVERAGE, as c8 sets it) counts the probes too, so its figures differ from a " +
      "plain run's. Take coverage from a run without tickflame.",
  );
  return false;
}
