// Loads the bundles that every run needs, from their bytecode where the cache has it. Node's own compile cache would
// take in the program's modules too, and Node 20 has none.
import { createRequire } from "node:module";
import path from "node:path";
import vm from "node:vm";
import { asScript, type Entry, isCacheOff, type Prepare, readBundle, readEntry } from "./entries.ts";

export type { OwnCode, Prepare, Prepared } from "./entries.ts";

/** From `dist`. */
export const RUNTIME_BUNDLE = "runtime/runtime.cjs";
export const CACHED_BUNDLES = [
  "start.cjs",
  "finish.cjs",
  "vendor/commander.cjs",
  "vendor/babel-parser.cjs",
  "loader.cjs",
  RUNTIME_BUNDLE,
];

function preparer(entry: Entry | undefined, onMiss?: () => void): Prepare {
  return (code) => {
    const cachedData = entry?.[code.filename];
    const script = cachedData && new vm.Script(asScript(code), { filename: code.filename, cachedData });
    // V8 compiles the source if it refuses the bytecode.
    if (!script || script.cachedDataRejected) onMiss?.();
    if (!script) return undefined;
    const inContext = script.runInContext.bind(script);
    return (context) => (context ? inContext(context) : script.runInThisContext());
  };
}

/**
 * Runs a bundle as if it were the file `standIn`, in whose folder it is. The bundles that it requires load likewise.
 *
 * @param onMiss Told when one had to be compiled.
 */
export function runBundle(standIn: string, name: string, onMiss?: () => void): void {
  const dist = path.dirname(standIn);
  const loaded = new Map<string, { exports: unknown }>();
  const requireOther = createRequire(standIn);
  function requireOwn(request: string): unknown {
    const known = CACHED_BUNDLES.find((bundle) => request === `./${bundle}`);
    return known === undefined ? requireOther(request) : (loaded.get(known) ?? load(known)).exports;
  }
  function load(bundle: string): { exports: unknown } {
    const code = readBundle(dist, bundle);
    const prepare = preparer(isCacheOff() ? undefined : readEntry(dist, code), onMiss);
    const run = prepare(code)?.() ?? vm.compileFunction(code.source, code.parameters, { filename: code.filename });
    const module = { exports: {} };
    loaded.set(bundle, module);
    run(module.exports, requireOwn, module, standIn, dist, prepare);
    return module;
  }
  load(name);
}
