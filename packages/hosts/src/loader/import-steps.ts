// What happens to an import, written once for Node's two kinds of hooks. Each step is a generator that yields the
// arguments for the next hook in the chain and is given its result, which one kind has at once and the other later.
import fs from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Loader } from "./loader.ts";
import type { LoadContext, Loaded, ResolveContext, Resolved } from "./node-internals.ts";
import { hasProbes } from "./probed-text.ts";

const { readFileSync } = fs;

export const OWN_ENTRY_POINT = /^tickflame(?:\/|$)/;

export type Steps<Context, Result> = Generator<[string, Context], Result, Result>;

export function isRequire({ conditions }: { conditions?: string[] }): boolean {
  return conditions !== undefined && [...conditions].includes("require");
}

export function* resolveSteps(
  { typescript }: Loader,
  specifier: string,
  context: ResolveContext,
): Steps<ResolveContext, Resolved> {
  if (isRequire(context)) return yield [specifier, context];
  let resolved: Resolved;
  try {
    resolved = yield [typescript?.redirect(specifier, context) ?? specifier, context];
  } catch (error) {
    // Where the project has no tickflame, this one stands in. A package can import itself by name.
    if (OWN_ENTRY_POINT.test(specifier)) {
      return yield [specifier, { ...context, parentURL: pathToFileURL(__filename).href }];
    }
    const second = typescript?.retry(error);
    if (!second) throw error;
    resolved = yield [second, context];
  }
  return typescript?.withFormat(resolved, context) ?? resolved;
}

const everResolved = new Set<string>();
/** A program can import any number of URLs that differ in their query. */
const MOST_KEPT = 50_000;

/** Follows `notes.begin()`. */
export function noteResolved({ notes }: Loader, { url }: Resolved, context: ResolveContext): void {
  if (!notes || everResolved.has(url) || isRequire(context) || url.startsWith("data:")) return;
  if (everResolved.size < MOST_KEPT) everResolved.add(url);
  notes.note("import", url, context.parentURL);
  notes.note("found", "");
}

function sizeOf({ source }: Loaded): number {
  return typeof source === "string" ? source.length : (source?.byteLength ?? 0);
}

function scriptOf({ source, format }: Loaded): string | undefined {
  if (source == null || !/^(?:module|commonjs)/.test(format ?? "")) return undefined;
  return typeof source === "string" ? source : new TextDecoder().decode(source);
}

const queryOf = (url: string): string => /\?[^#]*/.exec(url)?.[0] ?? "";

/** For what another's hook has loaded. It may have read the file by itself, and never have seen the text that we made. */
export function instrumentIfMissed({ rewriter }: Loader, url: string, loaded: Loaded): Loaded {
  const filename = url.startsWith("file:") ? fileURLToPath(url) : "";
  const source = filename && rewriter.selects(filename) ? scriptOf(loaded) : undefined;
  if (source === undefined || hasProbes(source) || !rewriter.hasFunctions(filename)) return loaded;
  const code = rewriter.instrument(source, filename, { stage: "final", format: loaded.format, query: queryOf(url) });
  return { ...loaded, source: code };
}

export function* loadSteps(loader: Loader, url: string, context: LoadContext): Steps<LoadContext, Loaded> {
  const notes = url.startsWith("file:") ? loader.notes : undefined;
  // A required file is left to `_compile`, so that a compiler in between, which may check types, gets it as written.
  if (!url.startsWith("file:") || isRequire(context)) {
    if (url.endsWith(".json")) notes?.note("compile", url);
    return yield [url, context];
  }
  notes?.begin();
  notes?.note("import", url);
  function noted(loaded: Loaded, size: number = sizeOf(loaded)): Loaded {
    notes?.note("read", url, "", size);
    return loaded;
  }
  const { rewriter, typescript } = loader;
  const filename = fileURLToPath(url);
  const compiled = typescript?.load(filename, context);
  if (compiled) return noted(compiled);

  const { format } = context;
  const query = queryOf(url);
  if (loader.usesTsx && format === "module" && fs.existsSync(filename)) {
    // Whichever of the two hooks is the outer, tsx then compiles instrumented TypeScript, and names stay as written.
    const source = rewriter.instrument(readFileSync(filename, "utf8"), filename, { stage: "read", format, query });
    return noted(instrumentIfMissed(loader, url, yield [url, { ...context, source }]), source.length);
  }
  const loaded = yield [url, context];
  const source = scriptOf(loaded);
  if (source === undefined) return noted(loaded);
  const code = rewriter.instrument(source, filename, { stage: "read", format: loaded.format, query });
  return noted(code === source ? loaded : { ...loaded, source: code });
}

export function runNow<Context, Result>(
  steps: Steps<Context, Result>,
  next: (id: string, context: Context) => Result,
): Result {
  let step = steps.next();
  while (!step.done) {
    let result: Result;
    try {
      result = next(...step.value);
    } catch (error) {
      step = steps.throw(error);
      continue;
    }
    step = steps.next(result);
  }
  return step.value;
}
