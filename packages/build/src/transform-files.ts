// Turns sources into outputs: instrument, compile, relink, write. Instrumenting comes first, so that names and lines
// are the original's.
import fs from "node:fs";
import path from "node:path";
import remapping from "@jridgewell/remapping";
import type { SourceMapInput } from "@jridgewell/remapping";
import { messageOf, TickflameError } from "@tickflame/profile";
import { findMapComment, mapFileComment, mapFileOf } from "@tickflame/profile/map-comment";
import { instrumentSource, isInstrumented, type SourceMap } from "@tickflame/transform";
import { functionsIn, type ResolvedSelection, resolveSelection, RUNTIME_FOLDER } from "@tickflame/transform/selection";
import { isCode, isDependency, isInside, needsCompiling, specifierOf } from "./layout.ts";
import { createLinker } from "./linker.ts";
import type { Linker } from "./linker.ts";
import { createScopeFinder } from "./package-scope.ts";
import { hasJsx, rewriteImports, scanImports } from "./rewrite-imports.ts";
import { decodeSource, encodeSource } from "./source-bytes.ts";
import { outputDigest, outputStamp, sourceStamp } from "./stamps.ts";
import type { BatchResult, BuildContext, Done, FileResult, Task } from "./task.ts";
import { createCompilingProgram } from "./typescript/program.ts";
import type { CompilingProgram } from "./typescript/program.ts";
import { createConfigFinder } from "./typescript/tsconfig.ts";
import type { ProjectConfig } from "./typescript/tsconfig.ts";
import { copyOutput, writeOutput } from "./write-output.ts";

/** A file on its way. */
interface Draft {
  task: Task;
  original: string;
  code: string;
  map: SourceMap | null;
  config: ProjectConfig | undefined;
  compiles: boolean;
  linker: Linker;
  result: FileResult;
}

const NODE_SHEBANG = /^#![^\n]*\bnode(?:js)?\b/;

function startsNode(file: string): boolean {
  const head = Buffer.alloc(200);
  const descriptor = fs.openSync(file, "r");
  try {
    return NODE_SHEBANG.test(head.toString("latin1", 0, fs.readSync(descriptor, head)));
  } finally {
    fs.closeSync(descriptor);
  }
}

export class FileTransformer {
  readonly #context: BuildContext;
  readonly #selection: ResolvedSelection;
  readonly #findConfig = createConfigFinder();
  readonly #findScope = createScopeFinder();

  constructor(context: BuildContext) {
    this.#context = context;
    this.#selection = resolveSelection(context.options, { sources: context.sources, entries: context.entries });
  }

  /** A file's own faults go in its result. Only a failure to write is thrown. */
  transform(tasks: Task[], onFile: () => void): BatchResult {
    const batch: BatchResult = { done: [], typeStamps: {} };
    const add = (done: Done): void => {
      batch.done.push(done);
      onFile();
    };
    const groups = new Map<string, Draft[]>();
    for (const task of tasks) {
      let draft: Draft | undefined;
      try {
        draft = this.#instrument(task);
      } catch (error) {
        add(this.#giveUp(task, error));
        continue;
      }
      const key = `${task.format ?? "commonjs"} ${draft?.config?.cacheKey}`;
      if (!draft?.compiles) add(this.#finish(task, () => draft));
      else if (groups.has(key)) groups.get(key)?.push(draft);
      else groups.set(key, [draft]);
    }
    for (const drafts of groups.values()) for (const done of this.#compile(drafts, batch.typeStamps)) add(done);
    return batch;
  }

  /** Finishes files that share a tsconfig and a format. */
  *#compile(drafts: Draft[], typeStamps: Record<string, string>): Iterable<Done> {
    const [{ config, task }] = drafts;
    const texts = new Map(drafts.map((draft) => [draft.task.source, draft.code]));
    const format = task.format ?? "commonjs";
    let program: CompilingProgram;
    try {
      program = createCompilingProgram(texts, {
        config,
        format,
        readsImports: true,
        renamesImports: true,
        standsForTsc: true,
      });
    } catch (error) {
      // A file that is nested too deeply for the compiler must not take the others with it.
      if (error instanceof RangeError && drafts.length > 1) {
        yield* this.#compile(drafts.slice(0, drafts.length >> 1), typeStamps);
        yield* this.#compile(drafts.slice(drafts.length >> 1), typeStamps);
      } else for (const draft of drafts) yield this.#giveUp(draft.task, error);
      return;
    }
    for (const file of program.dependencies) {
      // Changes to sources are followed import by import.
      if (!isCode(file) || !this.#context.layout.outputs.has(file)) typeStamps[file] = sourceStamp(file);
    }
    for (const draft of drafts) {
      yield this.#finish(draft.task, () => {
        const { code, map, needsModule } = program.compile(draft.task.source, draft.map);
        if (needsModule) draft.result.needsModule = true;
        if (program.assumesEs5) draft.result.assumesEs5 = true;
        const sourcesContent = draft.map ? map.sourcesContent : [draft.original];
        return { ...draft, code, map: { ...map, sourcesContent } as SourceMap };
      });
    }
  }

  /** Undefined for a file with no extension that turns out not to be a Node script. */
  #instrument(task: Task): Draft | undefined {
    const { layout, hasTypeScript } = this.#context;
    const { source, output, format } = task;
    if (!isCode(source) && !startsNode(source)) return undefined;
    const original = decodeSource(fs.readFileSync(source));
    const compiles = needsCompiling(source) || (!isDependency(output) && hasJsx(original));
    const config = compiles || hasTypeScript ? this.#findConfig(source) : undefined;
    const linker = createLinker(layout, {
      source,
      output,
      config,
      compiles,
      scope: this.#findScope(path.dirname(source)),
    });
    const result: FileResult = { functionCount: 0 };
    const draft: Draft = { task, original, code: original, map: null, config, compiles, linker, result };
    if (config && !hasTypeScript) linker.consulted.add(config.path);

    const isSource = layout.outputs.has(source) || isInside(layout.base, source);
    if (!isSource || !this.#selection.includesFile(source)) return draft;
    const runtime = (file: string, asUrl: boolean): string =>
      specifierOf(path.join(layout.out, output), path.join(layout.out, RUNTIME_FOLDER, file), asUrl);
    const requireSpecifier = runtime("runtime.cjs", false);
    // An `import` that is compiled to CommonJS becomes a `require`.
    const importSpecifier = compiles && format !== "module" ? requireSpecifier : runtime("runtime.mjs", true);
    const { code, map, table, skipped } = instrumentSource(original, {
      filename: source,
      selection: this.#selection,
      runtime: { kind: "module", importSpecifier, requireSpecifier },
      sourceType: format,
      sourceMap: true,
      outFolder: layout.out,
    });
    const mapFile = mapFileOf(findMapComment(original), source);
    if (mapFile) linker.consulted.add(mapFile);
    result.functionCount = table.functions.length;
    if (this.#selection.patterns && result.functionCount > 0) result.functions = [...functionsIn([table])];
    if (skipped.length > 0) result.skipped = skipped;
    if (code === original && isInstrumented(code)) result.wasInstrumented = true;
    return { ...draft, code, map };
  }

  #relink(draft: Draft): Draft {
    const { linker, result, compiles } = draft;
    const { edits, links } = rewriteImports(draft.code, linker, compiles);
    // The compiler has dropped the imports of types, whose changes matter too.
    if (compiles) scanImports(draft.original, linker);
    for (const { carries, leaves } of links) {
      if (carries) (result.carries ??= []).push(carries);
      if (leaves) (result.leaves ??= []).push(leaves);
    }
    if (linker.stems.size > 0) result.uses = [...linker.stems];
    for (const file of linker.consulted) (result.stamps ??= {})[file] = sourceStamp(file);
    if (!edits) return draft;
    const maps = draft.map && [edits.generateDecodedMap({ hires: "boundary", source: "linked" }), draft.map];
    const map = maps && (remapping(maps as SourceMapInput[], () => null) as SourceMap);
    return { ...draft, code: edits.toString(), map };
  }

  #finish(task: Task, make: () => Draft | undefined): Done {
    let draft: Draft | undefined;
    try {
      draft = make();
      draft &&= this.#relink(draft);
    } catch (error) {
      return this.#giveUp(task, error);
    }
    if (!draft) return this.#copy(task, { functionCount: 0 });
    const { out } = this.#context.layout;
    const [file, mapFile] = [path.join(out, task.output), path.join(out, task.map)];
    let { code } = draft;
    if (draft.map) {
      const sources = draft.map.sources.map((source) => specifierOf(mapFile, source, true));
      writeOutput(mapFile, Buffer.from(JSON.stringify({ ...draft.map, file: path.basename(file), sources })));
      code += `${code.endsWith("\n") ? "" : "\n"}${mapFileComment(path.basename(mapFile))}\n`;
    }
    writeOutput(file, encodeSource(code), fs.statSync(task.source).mode & 0o777);
    const digests = { digest: outputDigest(file), mapDigest: draft.map ? outputDigest(mapFile) : undefined };
    return { output: task.output, written: outputStamp(file), ...digests, result: draft.result };
  }

  #copy({ source, output }: Task, result: FileResult): Done {
    const file = path.join(this.#context.layout.out, output);
    copyOutput(file, source);
    return { output, written: outputStamp(file), digest: outputDigest(file), result };
  }

  #giveUp(task: Task, error: unknown): Done {
    const { source, output } = task;
    const reason =
      error instanceof RangeError ? `It is too large or too deeply nested (${error.message}).` : messageOf(error);
    const problem = error instanceof TickflameError ? reason : `${path.relative(".", source)}: ${reason}`;
    const isUnreadable = error instanceof Error && "syscall" in error && "path" in error && error.path === source;
    const result: FileResult = { functionCount: 0, problem: isUnreadable ? problem : `${problem} (copied unchanged)` };
    if (!isUnreadable && !needsCompiling(source)) return this.#copy(task, result);
    if (!isUnreadable) result.keepsItsName = true;
    fs.rmSync(path.join(this.#context.layout.out, output), { force: true });
    return { output, written: undefined, result };
  }
}
