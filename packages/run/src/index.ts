export { bringHome, isInside, makeAwayFolder, sendAway } from "./away.ts";
export {
  isOn,
  ownVariables,
  readVariable,
  setVariables,
  toEnvironment,
  VARIABLE_PREFIX,
  VARIABLES,
  type VariableValues,
} from "./environment.ts";
export {
  createText,
  readBytes,
  readJson,
  readText,
  replaceFile,
  replaceFileAtOnce,
  readOpenFile,
  replaceText,
  writeAll,
} from "./files.ts";
export {
  addDependencyCandidates,
  storeFirstPass,
  describeFinished,
  describeWritten,
  emptyCandidateList,
  failedToLoad,
  type FinishedRun,
  finishRun,
  needsFinishing,
} from "./finish.ts";
export {
  DEFAULT_OUT_DIR,
  FINISHED_FILE,
  givenOutDir,
  latestRun,
  listRuns,
  makeRunId,
  outDirOf,
  placeRun,
  type Run,
} from "./folder.ts";
export { heapShortage } from "./heap-room.ts";
export { announceRun, isLeftToOwner, joinRun, restoreRun, runStartedBy, startRun } from "./join.ts";
export { addToLedger, describeLosses, Ledger, type Loss, readLosses } from "./ledger.ts";
export { isLauncher, startsAnotherProgram } from "./launchers.ts";
export { identifyProcess, isAlive } from "./liveness.ts";
export { type LoadEvent, type LoadLog, openLoadLog, readLoadLog } from "./load-log.ts";
export {
  makeManifest,
  readManifest,
  type RunDescription,
  type RunManifest,
  type RunScope,
  type Told,
  updateManifest,
} from "./manifest.ts";
export { mergeRuns } from "./merge.ts";
export { outcomeOfExit, outcomeWithoutExit, storeOutcome, storeOwnExit } from "./outcome.ts";
export { readProfile } from "./read.ts";
export { findRoot, foldersAbove } from "./root.ts";
export { chooseRunId, sharedRunId } from "./run-id.ts";
export { say } from "./say.ts";
export { placeFile } from "./top-level-files.ts";
export { withoutToJson } from "./without-to-json.ts";
