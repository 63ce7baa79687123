// `register.cjs`. The loader itself is in a bundle of its own, so that it can load from bytecode.
import Module, { createRequire } from "node:module";
import vm from "node:vm";
import { messageOf } from "@tickflame/profile";
import { say } from "@tickflame/run";
import { fromCache, LOADER_BUNDLE, runBundle } from "@tickflame/run/code-cache/load";
import { INSTALLED } from "../loader/node-internals.ts";

if (!(INSTALLED in Module)) {
  try {
    // Bytecode runs in the thread's own context, which a test runner's sandbox must not reach.
    if (vm.runInThisContext("globalThis") === globalThis) runBundle(__filename, LOADER_BUNDLE, fromCache(__dirname));
    else createRequire(__filename)("./loader.cjs");
  } catch (error) {
    // The permission model lets Node read a preload and not its neighbours, and a bundler leaves them behind.
    say(`warning: this program is not recorded, because the loader could not load: ${messageOf(error)}`);
  }
}
