export {
  isOn,
  ownVariables,
  readVariable,
  setVariables,
  toEnvironment,
  VARIABLES,
  type VariableValues,
} from "./environment.ts";
export { createText, readBytes, readJson, replaceFile, replaceText, writeAll } from "./files.ts";
export { describeFinished, emptyCandidateList, type FinishedRun, finishRun, needsFinishing } from "./finish.ts";
export {
  DEFAULT_OUT_DIR,
  FINISHED_FILE,
  givenOutDir,
  isLeftToOwner,
  joinRun,
  latestRun,
  makeRunId,
  outDirOf,
  readManifest,
  type Run,
  runStartedBy,
  startRun,
} from "./folder.ts";
export { isLauncher, startsAnotherProgram } from "./launchers.ts";
export { identifyProcess, isAlive } from "./liveness.ts";
export { type LoadEvent, type LoadLog, openLoadLog, readLoadLog } from "./load-log.ts";
export { mergeRuns } from "./merge.ts";
export { storeOwnExit } from "./outcome.ts";
export { readProfile } from "./read.ts";
export { findRoot } from "./root.ts";
export { chooseRunId, sharedRunId } from "./run-id.ts";
export { say } from "./say.ts";
