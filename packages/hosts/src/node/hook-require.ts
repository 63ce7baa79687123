import { createRequire } from "node:module";
import { isAbsolute } from "node:path";
import { NEEDS_COMPILING } from "../environment.ts";
import { callerOf } from "../loader/caller.ts";
import { OWN_ENTRY_POINT } from "../loader/import-steps.ts";
import { IN_TSX, interceptTsxReads } from "../loader/tsx-reads.ts";
import type { Loader, OnSource } from "../loader/loader.ts";
import { type CommonJsModule, modules, namedLike } from "../loader/node-internals.ts";
import { requireStackRoom } from "../loader/stack-room.ts";
import { adaptJest } from "../jest/adapt.ts";
import { hookVm } from "./hook-vm.ts";
import { watchOtherCompilers } from "./other-compilers.ts";

const resolveOwn = createRequire(__filename).resolve;

/** Hooks `require`, on every Node. */
export function hookRequire(loader: Loader, onSource: OnSource): void {
  const { rewriter, typescript } = loader;
  /** Files that were instrumented before they were compiled, and are on their way to `_compile`. */
  const instrumentedEarly = new Set<string>();

  /** Files that a `require` has found, and that are yet to be compiled. */
  const required = new Set<string>();

  function noteFound(filename: string, parent: CommonJsModule | null | undefined, isForLoad: boolean): string {
    const { notes } = loader;
    others.watchFor(filename);
    if (!notes || !isAbsolute(filename) || modules._cache[filename]) return filename;
    // An imported file has no parent here.
    if (parent?.filename) required.add(filename);
    notes.note("require", filename, parent?.filename ?? "");
    if (filename.endsWith(".node") || (isForLoad && filename.endsWith(".json"))) notes.note("compile", filename);
    return filename;
  }

  let followsTsx = false;
  function followTsx(): void {
    if (followsTsx || !loader.instruments) return;
    followsTsx = loader.usesTsx = true;
    interceptTsxReads((source, filename) => {
      instrumentedEarly.add(filename);
      return rewriter.instrument(source, filename, { stage: "read" });
    });
  }
  if (Object.keys(modules._cache).some((file) => IN_TSX.test(file))) followTsx();

  // Every compiler that hooks `require` ends by calling this, so it sees the text that runs.
  const compile = modules.prototype._compile;
  const compileHook: typeof compile = function (this: CommonJsModule, source, filename, format) {
    requireStackRoom();
    if (IN_TSX.test(filename)) followTsx();
    others.take(filename);
    const importer = onSource(source, filename, required.delete(filename));
    loader.notes?.note("compile", filename, importer, source.length);
    const isDone = instrumentedEarly.delete(filename);
    const query = format === "module" ? "" : undefined;
    const code = isDone ? source : rewriter.instrument(source, filename, { stage: "final", format, query });
    if (followsTsx && code !== source && NEEDS_COMPILING.test(filename) && IN_TSX.test(callerOf(compileHook))) {
      loader.log.missedHook(
        "tickflame did not see tsx read a file, so it instruments what tsx made of it, esbuild's helpers included.",
        "Run the file without tsx: tickflame run -- FILE.ts.",
      );
    }
    const result = compile.call(this, code, filename, format);
    loader.notes?.note("done", filename);
    if (loader.instruments) adaptJest(this, filename, loader.log);
    return result;
  };
  modules.prototype._compile = namedLike(compile, compileHook);

  const resolveFilename = modules._resolveFilename;
  modules._resolveFilename = function (request, parent, ...rest) {
    requireStackRoom();
    loader.notes?.begin();
    const hasOwnPaths = (rest[1] as { paths?: unknown } | undefined)?.paths !== undefined;
    const found = parent?.filename && !hasOwnPaths ? typescript?.find(request, parent.filename) : undefined;
    const resolve = resolveFilename.bind(this, found ?? request, parent, ...rest);
    // Other errors must not be caught, or Node would show this file as the place where they were thrown.
    if (!OWN_ENTRY_POINT.test(request) || parent?.filename === __filename) {
      // `require.resolve` passes options too. So does a Node that has a load hook, which then tells of JSON.
      return noteFound(resolve(), parent, rest.length < 2);
    }
    try {
      return resolve();
    } catch {
      return resolveOwn(request);
    }
  };
  namedLike(resolveFilename, modules._resolveFilename);

  for (const extension of typescript ? [".ts", ".tsx", ".jsx", ".mts", ".cts"] : []) {
    modules._extensions[extension] = (module: CommonJsModule, filename) => {
      const { code, format } = typescript!.compileForRequire(filename, module.id === ".");
      instrumentedEarly.add(filename);
      module._compile(code, filename, format);
    };
  }

  const others = watchOtherCompilers(loader);
  if (loader.instruments) hookVm(loader, others.take);
}
