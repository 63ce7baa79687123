// Test runners load files by themselves. The loader recognises them as they load, and brings in what they need.
import { createRequire } from "node:module";
import path from "node:path";
import type * as JestModules from "../jest/modules.ts";

const JEST_MODULE = /[\\/]node_modules[\\/](babel-jest|@jest[\\/]transform)[\\/]build[\\/]index\.js$/;
const VITE_MODULE = /[\\/]node_modules[\\/](?:rolldown-)?vite[\\/]dist[\\/]node[\\/]/;
const RESOLVE_CONFIG = /^async function resolveConfig\(inlineConfig\b.*\) \{$/m;

/** Call it when a CommonJS module has run. */
export function adaptJest(module: { exports?: unknown }, filename: string): void {
  const name = JEST_MODULE.exec(filename)?.[1];
  if (!name) return;
  const adapters: typeof JestModules = createRequire(__filename)("./jest-modules.cjs");
  const adapt = name === "babel-jest" ? adapters.adaptBabelJest : adapters.adaptJestTransform;
  module.exports = adapt(module.exports as never);
}

/** Vitest has no flag or variable for a plugin, so ours is added where Vite takes in each of Vitest's configs. */
export function adaptVite(source: string, filename: string): string {
  if (!VITE_MODULE.test(filename)) return source;
  const file = JSON.stringify(path.join(__dirname, "vite.cjs"));
  const plugin = `process.getBuiltinModule("node:module").createRequire(${file})(${file})()`;
  const isVitest = `inlineConfig.plugins?.flat(9).some((plugin) => plugin?.name?.startsWith("vitest"))`;
  const addition = `if (${isVitest}) inlineConfig = { ...inlineConfig, plugins: [...inlineConfig.plugins, ${plugin}] };`;
  return source.replace(RESOLVE_CONFIG, (line) => line + addition);
}
