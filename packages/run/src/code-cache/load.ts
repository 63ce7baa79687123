// Loads the bundles that every run needs, from their bytecode where the cache has it. Node's own compile cache would
// take in the program's modules too, and Node 20 has none.
import { createRequire } from "node:module";
import path from "node:path";
import vm from "node:vm";
import { asScript, isCacheOff, type OwnCode, type Prepare, type Prepared, readBundle, readEntry } from "./entries.ts";

export type { OwnCode, Prepare, Prepared };

/** From `dist`. Every command looks for the first. */
export const COMMAND_BUNDLES = ["start.cjs", "finish.cjs", "vendor/commander.cjs", "vendor/babel-parser.cjs"];
export const LOADER_BUNDLE = "loader.cjs";
const CACHED_BUNDLES = [...COMMAND_BUNDLES, LOADER_BUNDLE, "runtime/runtime.cjs"];

export function preparedFrom(script: vm.Script): Prepared {
  const inContext = script.runInContext.bind(script);
  return (context) => (context ? inContext(context) : script.runInThisContext());
}

/** @param onMiss Told when a bundle had to be compiled. */
export function fromCache(dist: string, onMiss?: () => void): (bundle: OwnCode) => Prepare {
  return (bundle) => {
    const entry = isCacheOff() ? undefined : readEntry(dist, bundle);
    return (code) => {
      const cachedData = entry?.[code.filename];
      const script = cachedData && new vm.Script(asScript(code), { filename: code.filename, cachedData });
      // V8 compiles the source if it refuses the bytecode.
      if (!script || script.cachedDataRejected) onMiss?.();
      return script && preparedFrom(script);
    };
  };
}

/** Runs a bundle as if it were the file `standIn`, in whose folder it is. The bundles that it requires load likewise. */
export function runBundle(standIn: string, name: string, preparerOf: (bundle: OwnCode) => Prepare): void {
  const dist = path.dirname(standIn);
  const loaded = new Map<string, { exports: unknown }>();
  const requireOther = createRequire(standIn);
  function requireOwn(request: string): unknown {
    const known = CACHED_BUNDLES.find((bundle) => request === `./${bundle}`);
    return known === undefined ? requireOther(request) : (loaded.get(known) ?? load(known)).exports;
  }
  function load(bundle: string): { exports: unknown } {
    const code = readBundle(dist, bundle);
    const prepare = preparerOf(code);
    const run = prepare(code)?.() ?? vm.compileFunction(code.source, code.parameters, { filename: code.filename });
    const module = { exports: {} };
    loaded.set(bundle, module);
    run(module.exports, requireOwn, module, standIn, dist, prepare);
    return module;
  }
  load(name);
}
