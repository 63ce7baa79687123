// The hooks for `module.register`, which run on a thread of their own. See `hookImports` for when they are used.
import { loadSteps, resolveSteps, runLater } from "./import-steps.ts";
import { createLoader } from "./loader.ts";
import type { LoadContext, Loaded, ResolveContext, Resolved } from "./node-internals.ts";

export interface ThreadData {
  usesTsx: boolean;
  sourceMaps: boolean;
}

type Next<Context, Result> = (id: string, context: Context) => Promise<Result>;

let sourceMaps = false;
const loader = createLoader({ wantsSourceMaps: () => sourceMaps, isFirst: false });

export function initialize(data: ThreadData): void {
  sourceMaps = data.sourceMaps;
  loader.usesTsx = data.usesTsx;
}

export function resolve(id: string, context: ResolveContext, next: Next<ResolveContext, Resolved>): Promise<Resolved> {
  return runLater(resolveSteps(loader, id, context), next);
}

/** These hooks are registered again after each of the program's, and only the outermost acts. */
export function load(
  url: string,
  context: LoadContext & { tickflame?: true },
  next: Next<LoadContext, Loaded>,
): Promise<Loaded> {
  if (context.tickflame) return next(url, context);
  context.tickflame = true;
  return runLater(loadSteps(loader, url, context), next);
}
