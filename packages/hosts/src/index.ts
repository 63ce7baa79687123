export { findDependencyCandidates } from "./command/dependency-candidates.ts";
export { differentWork } from "./command/different-work.ts";
export { type Ended, exitAs, launch } from "./command/launch.ts";
export type { OnPort, Pass, Request } from "./command/pass.ts";
export { isRunning, ProcessTree } from "./command/process-tree.ts";
export { record, storeRefusal } from "./command/record.ts";
export { ServedProgram } from "./command/served-program.ts";
export { shellWords } from "./command/shell-words.ts";
export { optionsFromEnvironment } from "./environment.ts";
