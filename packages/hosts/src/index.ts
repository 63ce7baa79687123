export { findDependencyCandidates } from "./command/dependency-candidates.ts";
export { differentWork } from "./command/different-work.ts";
export { exitAs, launch } from "./command/launch.ts";
export type { Pass, Request } from "./command/pass.ts";
export { record, storeRefusal } from "./command/record.ts";
export { shellWords } from "./command/shell-words.ts";
export { optionsFromEnvironment } from "./environment.ts";
