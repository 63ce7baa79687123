// Jest loads files by itself. The loader recognises its modules as they load, and brings in what they need.
import { createRequire } from "node:module";
import type * as JestModules from "./modules.ts";

const JEST_MODULE = /[\\/]node_modules[\\/](babel-jest|@jest[\\/]transform)[\\/]build[\\/]index\.js$/;

/** Call it when a CommonJS module has run. */
export function adaptJest(module: { exports?: unknown }, filename: string): void {
  const name = JEST_MODULE.exec(filename)?.[1];
  if (!name) return;
  const adapters: typeof JestModules = createRequire(__filename)("./jest-modules.cjs");
  const adapt = name === "babel-jest" ? adapters.adaptBabelJest : adapters.adaptJestTransform;
  module.exports = adapt(module.exports as never);
}
