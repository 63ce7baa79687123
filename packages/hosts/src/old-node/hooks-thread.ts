// The hooks for `module.register`, which run on a thread of their own. See `hookImportsOnOldNode` for when they are used.
import type { MessagePort } from "node:worker_threads";
import { loadSteps, noteResolved, resolveSteps, type Steps } from "../loader/import-steps.ts";
import { createLoader } from "../loader/loader.ts";
import type { LoadContext, Loaded, ResolveContext, Resolved } from "../loader/node-internals.ts";
import { notesThrough } from "./thread-notes.ts";

export interface ThreadData {
  usesTsx: boolean;
  sourceMaps: boolean;
  /** Given once, and only if the sampler runs. */
  port: MessagePort | undefined;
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
  if (data.port) loader.notes = notesThrough(data.port);
}

export function resolve(id: string, context: ResolveContext, next: Next<ResolveContext, Resolved>): Promise<Resolved> {
  // An `await` would put a frame in the stack of an import that fails.
  return runLater(resolveSteps(loader, id, context), next).then((resolved) => {
    noteResolved(loader, resolved, context);
    return resolved;
  });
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
