// Jest loads files by itself. The loader recognises two of its packages as they load, and adapts their public exports.
import { createRequire } from "node:module";
import { messageOf } from "@tickflame/profile";
import type { LoadLog } from "@tickflame/run";
import { missedJestHook, type JestPackage } from "./missed-hook.ts";
import type * as JestModules from "./modules.ts";

const IN_JEST_PACKAGE = /^.*[\\/]node_modules[\\/](babel-jest|@jest[\\/]transform)[\\/]/;

let metTransform = false;

/** Whether Jest's transformer is adapted in this thread, or has been said not to be. */
export const hasMetJest = (): boolean => metTransform;

/** Call it when a CommonJS module has run. It never throws. */
export function adaptJest(module: { exports?: unknown }, filename: string, log: LoadLog): void {
  const name = IN_JEST_PACKAGE.exec(filename)?.[1].replace("\\", "/") as JestPackage | undefined;
  if (!name) return;
  metTransform ||= name === "@jest/transform";
  try {
    if (createRequire(filename).resolve(name) !== filename) return;
    const adapters: typeof JestModules = createRequire(__filename)("./jest-modules.cjs");
    const adapt = name === "babel-jest" ? adapters.adaptBabelJest : adapters.adaptJestTransform;
    module.exports = adapt(module.exports as never);
  } catch (error) {
    missedJestHook(log, name, messageOf(error));
  }
}
