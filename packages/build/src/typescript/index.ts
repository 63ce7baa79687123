export { compileTypeScript } from "./compile.ts";
export type { ModuleFormat } from "./compiler-options.ts";
export { findModuleFile, isFileOnDisk, resolveImport } from "./resolve-import.ts";
export { createConfigFinder } from "./tsconfig.ts";
