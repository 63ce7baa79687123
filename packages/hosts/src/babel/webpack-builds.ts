// babel-loader tells a plugin nothing of webpack's mode, and neither its cache nor webpack's is keyed by the
// environment. So the plugin meets each compilation once its modules are built, and puts right what it couldn't know.
import { AsyncLocalStorage } from "node:async_hooks";
import { createRequire } from "node:module";
import path from "node:path";
import { promisify } from "node:util";
import { TickflameError } from "@tickflame/profile";
import { isInstrumented } from "@tickflame/transform";
import type { Compilation, NormalModule } from "webpack";
import { isProductionWebpack } from "../bundlers/webpack-mode.ts";
import { asksForProduction, type PluginOptions, warnOfProductionProbes } from "../plugin-options.ts";

/** Several builds may compile a file at once, so these say what any of them did. */
interface Compiled {
  /** The options with which it was given probes. */
  probedWith: Set<PluginOptions>;
  /** Whether Babel's own environment was that of a production build. */
  isProduction: boolean;
}

const COMPILATION_FILE = /[\\/]webpack[\\/]lib[\\/]Compilation\.js$/;
/** webpack builds a cached module again when a value that it depends on has changed. This one follows the mode. */
const MODE_VALUE = "webpack/DefinePlugin process.env.NODE_ENV";

const compiled = new Map<string, Compiled>();
/** The files that the plugin has yet to see again. */
const rebuild = new AsyncLocalStorage<Set<string>>();
const followed = new WeakSet<object>();

export function noteCompiled(file: string, probedWith: PluginOptions | undefined, isProduction: boolean): void {
  const facts = compiled.get(file) ?? { probedWith: new Set(), isProduction };
  if (probedWith) facts.probedWith.add(probedWith);
  facts.isProduction ||= isProduction;
  compiled.set(file, facts);
  rebuild.getStore()?.delete(file);
}

/** Whether Babel was called by a build that has turned out to be for production. */
export const isRebuilding = (): boolean => rebuild.getStore() !== undefined;

const fileOf = (module: NormalModule): string => module.nameForCondition() ?? "";
const hasProbes = (module: NormalModule): boolean => isInstrumented(String(module.originalSource()?.source()));

async function takeProbesOut(compilation: Compilation, modules: NormalModule[]): Promise<void> {
  const unwanted = modules.filter((module) => {
    const { probedWith } = compiled.get(fileOf(module))!;
    if (probedWith.size === 0 || !hasProbes(module)) return false;
    const unasked = [...probedWith].some((options) => !asksForProduction(options));
    if (!unasked) warnOfProductionProbes();
    return unasked;
  });
  const unseen = new Set(unwanted.map(fileOf));
  const buildAgain = promisify(compilation.rebuildModule).bind(compilation);
  await Promise.all(unwanted.map((module) => rebuild.run(unseen, buildAgain, module)));
  const [kept] = unseen;
  if (!kept) return;
  throw new TickflameError(
    `This is a production build, but a loader's cache keeps tickflame's probes in ${path.relative(".", kept)}. Set ` +
      "NODE_ENV=production and clear that cache, or set TICKFLAME_PRODUCTION=1 to profile this build.",
  );
}

async function review(compilation: Compilation): Promise<void> {
  const isProduction = isProductionWebpack(compilation.options);
  const ours = ([...compilation.modules] as NormalModule[]).filter((module) => compiled.has(fileOf(module)));
  if (isProduction) await takeProbesOut(compilation, ours);
  const mode = compilation.valueCacheVersions?.get(MODE_VALUE);
  for (const module of ours) {
    const { buildInfo } = module;
    if (!buildInfo) continue;
    if (isProduction || compiled.get(fileOf(module))!.isProduction || compilation.options.mode === "none" || !mode) {
      buildInfo.cacheable = false;
    } else (buildInfo.valueDependencies ??= new Map()).set(MODE_VALUE, mode);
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
