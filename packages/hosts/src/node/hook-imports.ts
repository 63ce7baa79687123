import {
  instrumentIfMissed,
  isRequire,
  loadSteps,
  noteResolved,
  OWN_ENTRY_POINT,
  resolveSteps,
  runNow,
} from "../loader/import-steps.ts";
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

/** The latest hook is the outermost, and need not call the others. So one of ours follows each of the program's. */
function followOtherHooks(loader: Loader): void {
  let outermost: { deregister(): void } | undefined;
  modules.registerHooks = new Proxy(modules.registerHooks, {
    apply(register, self, args: Parameters<typeof modules.registerHooks>) {
      const registered = Reflect.apply(register, self, args);
      if (!args[0].load) return registered;
      outermost?.deregister();
      outermost = register({
        load: (url, context, next) =>
          isRequire(context) ? next(url, context) : instrumentIfMissed(loader, url, next(url, context)),
      });
      return registered;
    },
  });
}

/** Hooks `import`. */
export function hookImports(loader: Loader): OnSource {
  const onSource = hookImportsOnOldNode(loader) ?? registerHooks(loader);
  if (loader.instruments && "registerHooks" in modules) followOtherHooks(loader);
  return onSource;
}
