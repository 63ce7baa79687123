// React Compiler leaves alone a function that has `finally`, so it must go first, wherever the config lists it.
import type { BabelFile, TransformOptions } from "@babel/core";

type Pass = { plugins?: { key: string; visitor: { Program?: { enter?: unknown } } }[] };

/** The key of a plugin that has no name is its file's path, which may have these words too. */
const isCompiler = (key: string): boolean => /^react-(?:compiler|forget)$/.test(key);

/**
 * Has `work` done as soon as the compiler has rewritten the file, which it does as it enters the program. Returns false
 * if the config has no compiler. Call it from `pre`: Babel merges the visitors after that.
 */
export function afterReactCompiler({ opts }: BabelFile, work: () => void): boolean {
  // With `passPerPreset`, the later passes are listed as presets.
  const passes = [opts, ...(opts.presets ?? [])] as Pass[];
  const plugins = passes.flatMap((pass) => pass.plugins ?? []);
  if (!plugins.some(({ key, visitor }) => isCompiler(key) && visitor.Program?.enter)) return false;
  const given = opts.wrapPluginVisitorMethod;
  const wrap: TransformOptions["wrapPluginVisitorMethod"] = (key, phase, method) => {
    const visit = given?.(key, phase, method) ?? method;
    if (phase !== "enter" || !isCompiler(key)) return visit;
    return function (this: unknown, path, state) {
      visit.call(this, path, state);
      if (path.isProgram()) work();
    };
  };
  opts.wrapPluginVisitorMethod = wrap;
  return true;
}
