import fs from "node:fs";
import { createRequire, syncBuiltinESMExports } from "node:module";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { messageOf } from "@tickflame/profile";
import type { ThreadData } from "./hooks-thread.ts";
import { loadSteps, OWN_ENTRY_POINT, resolveSteps, runNow } from "./import-steps.ts";
import { IN_TSX, interceptNodeReads } from "./intercept-reads.ts";
import type { Loader } from "./loader.ts";
import { hasSoundSyncHooks, modules, nodeFlags, sourceMapsAreOn } from "./node-internals.ts";

const IMPORTS_TICKFLAME = /\b(?:from|import)\s*\(?\s*["'`]tickflame["'`/]/;

/** Told of each source that this thread is about to run. */
export type OnSource = (source: string, filename: string) => void;

function hasOwnTickflame(filename: string): boolean {
  const folders = createRequire(path.resolve(filename)).resolve.paths("tickflame") ?? [];
  // `require` also searches NODE_PATH, which `import` doesn't.
  const isAbove = (folder: string): boolean => filename.startsWith(path.dirname(folder));
  return folders.some((folder) => isAbove(folder) && fs.existsSync(path.join(folder, "tickflame")));
}

/**
 * Hooks `import`. Recent Node releases have `registerHooks`. On the others the loader's reads are intercepted, and a
 * hooks thread is used only where there is one anyway, or where an import needs resolving.
 */
export function hookImports(loader: Loader): OnSource {
  if (modules.registerHooks && hasSoundSyncHooks()) {
    modules.registerHooks({
      // Where there is nothing to do, Node's errors are spared the frames of the steps.
      resolve: (specifier, context, next) =>
        loader.typescript || OWN_ENTRY_POINT.test(specifier)
          ? runNow(resolveSteps(loader, specifier, context), next)
          : next(specifier, context),
      load: (url, context, next) => runNow(loadSteps(loader, url, context), next),
    });
    return () => {};
  }

  const { register } = modules;
  let usesThread = false;
  function registerOurs(): void {
    usesThread = true;
    const data: ThreadData = { usesTsx: loader.usesTsx, sourceMaps: sourceMapsAreOn() };
    try {
      register(pathToFileURL(path.join(__dirname, "register-hooks.cjs")), { data });
    } catch (error) {
      loader.log.warn(`warning: ES modules are not instrumented, as Node refused the hooks: ${messageOf(error)}`);
    }
  }
  const onSource: OnSource = (source, filename) => {
    if (!usesThread && IMPORTS_TICKFLAME.test(source) && !hasOwnTickflame(filename)) registerOurs();
  };

  const intercepting = interceptNodeReads((source, filename) => {
    onSource(source, filename);
    return loader.rewriter.instrument(source, filename, { stage: "read" });
  });
  if (!intercepting || loader.typescript || /--(?:experimental[-_])?loader\b/.test(nodeFlags())) registerOurs();

  // The program's own hooks move all loading to their thread. Ours follow, and see what those make of each file.
  modules.register = new Proxy(register, {
    apply(original, self, args: [unknown, { parentURL?: unknown }?]) {
      Reflect.apply(original, self, args);
      loader.usesTsx ||= IN_TSX.test(`${args[1]?.parentURL}`);
      registerOurs();
    },
  });
  syncBuiltinESMExports();
  return onSource;
}
