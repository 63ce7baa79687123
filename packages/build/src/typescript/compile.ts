import type { ModuleFormat } from "./compiler-options.ts";
import { createCompilingProgram } from "./program.ts";
import type { Compiled } from "./program.ts";
import { createConfigFinder } from "./tsconfig.ts";

export interface CompileOptions {
  /** Absolute. Its extension chooses the syntax, and its folder the tsconfig. */
  filename: string;
  format: ModuleFormat;
  /** From `code` to the original, if `code` was instrumented first. */
  inputSourceMap?: object | null;
}

/** The tsconfig that `compileTypeScript` uses for a file. Its `cacheKey` belongs in the key of any cached output. */
export const findProjectConfig = createConfigFinder();

/**
 * Compiles one TypeScript or JSX file under its project's tsconfig, looking at no other file, and throws a
 * `TickflameError` for a syntax error. It loads TypeScript with `require` on first use, so bundle it as CommonJS.
 */
export function compileTypeScript(code: string, { filename, format, inputSourceMap }: CompileOptions): Compiled {
  const options = { config: findProjectConfig(filename), format, readsImports: false };
  return createCompilingProgram(new Map([[filename, code]]), options).compile(filename, inputSourceMap);
}
