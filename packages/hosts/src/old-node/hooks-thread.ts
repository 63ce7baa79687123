// The hooks for `module.register`, which run on a thread of their own. See `hookImportsOnOldNode` for when they are used.
import { loadSteps, resolveSteps, type Steps } from "../loader/import-steps.ts";
import { createLoader } from "../loader/loader.ts";
import type { LoadContext, Loaded, ResolveContext, Resolved } from "../loader/node-internals.ts";

export interface ThreadData {
  usesTsx: boolean;
  sourceMaps: boolean;
}

type Next<Context, Result> = (id: string, context: Context) => Promise<Result>;

let sourceMaps = false;
const loader = createLoader({ wantsSourceMaps: () => sourceMaps, isFirst: false });

async function runLater<Context, Result>(
  steps: Steps<Context, Result>,
  next: (id: string, context: Context) => Promise<Result>,
): Promise<Result> {
  let step = steps.next();
  while (!step.done) {
    step = await next(...step.value).then(
      (result) => steps.next(result),
      (error) => steps.throw(error),
    );
  }
  return step.value;
}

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
