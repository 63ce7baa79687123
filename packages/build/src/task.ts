// What passes between the thread that plans a build and the threads that transform its files.
import type { FunctionName, PatternEntry } from "@tickflame/profile";
import type { SkippedFunction } from "@tickflame/transform";
import type { SelectionOptions } from "@tickflame/transform/selection";
import type { Layout } from "./layout.ts";
import type { ModuleFormat } from "./typescript/compiler-options.ts";

/** The same for every file of a build. */
export interface BuildContext {
  layout: Layout;
  options: SelectionOptions;
  entries: PatternEntry[] | undefined;
  /** The real paths of the sources. */
  sources: string[];
  /** Whether tsconfig aliases apply to JavaScript files too. */
  hasTypeScript: boolean;
}

export interface Task {
  source: string;
  output: string;
  /** The output for its source map. */
  map: string;
  /** Undefined if the file's syntax decides. */
  format: ModuleFormat | undefined;
  bytes: number;
}

/** The manifest keeps one for each file, so what is empty is left out. */
export interface FileResult {
  functionCount: number;
  /** Only when there are patterns to check them against. */
  functions?: FunctionName[];
  skipped?: SkippedFunction[];
  /** Why the file was copied as it is. */
  problem?: string;
  /** It could not become JavaScript, so it is still to be copied, under its own extension. */
  keepsItsName?: true;
  /** It was instrumented before this build. */
  wasInstrumented?: true;
  /** It is compiled, and awaits at its top level. */
  needsModule?: true;
  /** It is compiled to ES5, because its tsconfig names no target. */
  assumesEs5?: true;
  /** The stems of what it imports, for types too. */
  uses?: string[];
  /** The stamps of the files besides the sources that it was made from. */
  stamps?: Record<string, string>;
  /** Imported files that aren't among the sources, to be brought into the output or left where they stand. */
  carries?: string[];
  leaves?: string[];
}

export interface Done {
  output: string;
  /** Undefined if nothing could be written. */
  written: string | undefined;
  digest?: string;
  /** Absent if it has no map. */
  mapDigest?: string;
  result: FileResult;
}

export interface BatchResult {
  done: Done[];
  typeStamps: Record<string, string>;
}
