import { loadSteps, noteResolved, OWN_ENTRY_POINT, resolveSteps, runNow } from "../loader/import-steps.ts";
import type { Loader, OnSource } from "../loader/loader.ts";
import { modules } from "../loader/node-internals.ts";
import { hookImportsOnOldNode } from "../old-node/hook-imports.ts";

function registerHooks(loader: Loader): OnSource {
  modules.registerHooks({
    // Where there is nothing to do, Node's errors are spared the frames of the steps.
    resolve(specifier, context, next) {
      loader.notes?.begin();
      const resolved =
        loader.typescript || OWN_ENTRY_POINT.test(specifier)
          ? runNow(resolveSteps(loader, specifier, context), next)
          : next(specifier, context);
      noteResolved(loader, resolved, context);
      return resolved;
    },
    load: (url, context, next) => runNow(loadSteps(loader, url, context), next),
  });
  return () => undefined;
}

/** Hooks `import`. */
export function hookImports(loader: Loader): OnSource {
  return hookImportsOnOldNode(loader) ?? registerHooks(loader);
}
