// Which files and functions to instrument. It holds no parser, so a warm start stays quick.
export { relativePath, RUNTIME_FOLDER } from "./file-filter.ts";
export { idleIncludes } from "./idle-includes.ts";
export { packageFolderOf } from "./listed-dependencies.ts";
export type { Selection, SelectionOptions } from "./options.ts";
export { functionsIn, type ResolvedSelection, resolveSelection } from "./selection.ts";
