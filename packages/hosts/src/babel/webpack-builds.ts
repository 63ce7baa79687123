// babel-loader tells a plugin nothing of webpack's mode, and neither its cache nor webpack's is keyed by the
// environment. So the plugin meets each compilation once its modules are built, and puts right what it couldn't know.
import { createRequire } from "node:module";
import { promisify } from "node:util";
import type { Compilation, NormalModule } from "webpack";
import { isProductionWebpack } from "../bundlers/webpack-mode.ts";
import { admitsBuild, type PluginOptions } from "../plugin-options.ts";

export interface Compiled {
  options: PluginOptions;
  hasProbes: boolean;
  /** Whether Babel's own environment is that of a production build. */
  isProduction: boolean;
}

const COMPILATION_FILE = /[\\/]webpack[\\/]lib[\\/]Compilation\.js$/;

/** By file: those whose output would be wrong in another build. */
const compiled = new Map<string, Compiled>();
const rebuilding = new Set<string>();
const followed = new WeakSet<object>();

export const noteCompiled = (file: string, facts: Compiled): void => void compiled.set(file, facts);

/** Whether webpack is building the file again, for production. */
export const isBeingRebuilt = (file: string): boolean => rebuilding.has(file);

const fileOf = (module: NormalModule): string => module.nameForCondition() ?? "";

async function review(compilation: Compilation): Promise<void> {
  const isProduction = isProductionWebpack(compilation.options);
  const ours = ([...compilation.modules] as NormalModule[]).filter((module) => compiled.has(fileOf(module)));
  const unwanted = ours.filter((module) => {
    const facts = compiled.get(fileOf(module))!;
    return isProduction && facts.hasProbes && !admitsBuild(facts.options, true);
  });
  const files = unwanted.map(fileOf);
  for (const file of files) rebuilding.add(file);
  try {
    await Promise.all(unwanted.map((module) => promisify(compilation.rebuildModule).call(compilation, module)));
  } finally {
    for (const file of files) rebuilding.delete(file);
  }
  for (const module of ours) {
    const mayReachProduction = isProduction || compiled.get(fileOf(module))!.isProduction;
    if (module.buildInfo && (mayReachProduction || compilation.options.mode === "none")) {
      module.buildInfo.cacheable = false;
    }
  }
}

/** Returns false if webpack isn't in this process, as under thread-loader or another bundler. It may be called again. */
export function followWebpack(): boolean {
  const { cache } = createRequire(__filename);
  const prototypes = Object.keys(cache)
    .filter((file) => COMPILATION_FILE.test(file))
    .map((file): Compilation | undefined => cache[file]?.exports.prototype)
    .filter((prototype) => typeof prototype?.finish === "function") as Compilation[];
  for (const prototype of prototypes.filter((one) => !followed.has(one))) {
    followed.add(prototype);
    const { finish } = prototype;
    prototype.finish = function (callback) {
      // Outside the promise, so that what webpack throws from here on isn't turned into a rejection.
      review(this).then(
        () => process.nextTick(() => finish.call(this, callback)),
        (error) => process.nextTick(callback, error),
      );
    };
  }
  return prototypes.length > 0;
}
