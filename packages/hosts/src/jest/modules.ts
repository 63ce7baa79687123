// Jest reads and compiles files past Node's loader, so under `tickflame run` two of its modules are adapted as they load.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import remapping from "@jridgewell/remapping";
import { messageOf } from "@tickflame/profile";
import { openLoadLog, replaceText } from "@tickflame/run";
import { instrumentSource, isInstrumented } from "@tickflame/transform";
import { relativePath, resolveSelection } from "@tickflame/transform/selection";
import { optionsFromEnvironment } from "../environment.ts";
import { defineRuntime } from "../test-run.ts";
import { followJest } from "./follow.ts";
import { missedJestHook } from "./missed-hook.ts";

interface Transformed {
  code: string;
  originalCode: string;
  sourceMapPath: string | null;
}

type Transform<Result> = (filename: string, options?: { isInternalModule?: boolean }, ...rest: unknown[]) => Result;

interface ScriptTransformer {
  transform: Transform<Transformed>;
  transformAsync: Transform<Promise<Transformed>>;
  transformSource(filename: string, source: string, options: object): Transformed;
}

/** One file on its way out of Jest's transformer. */
interface Compiled {
  filename: string;
  result: Transformed;
  cacheFolder: string;
  withoutCoverage(): Transformed;
}

interface TransformModule {
  createScriptTransformer(config: { cacheDirectory: string }, ...rest: unknown[]): Promise<ScriptTransformer>;
}

type BabelTransformer = Record<"getCacheKey" | "getCacheKeyAsync", (source: string, filename: string) => unknown>;

interface BabelJestFactory {
  createTransformer(options?: { plugins?: unknown[] }): BabelTransformer;
}

const options = optionsFromEnvironment();
const selection = resolveSelection(options, { missingList: "survey" });
const log = openLoadLog();
const { untimed1, loadNotes1 } = defineRuntime();
const seenByBabel = new Set<string>();
/** Jest keeps a file's result for the life of the process. */
const results = new WeakMap<Transformed, Transformed>();

/** Where Babel compiles a file, our plugin sees the source as written, before anything is lowered or covered. */
export function adaptBabelJest(exports: Partial<BabelJestFactory> & { default?: BabelJestFactory }): unknown {
  const plugin = [path.join(__dirname, "babel.cjs"), options];
  const factory = exports.default ?? exports;
  const original = factory.createTransformer;
  if (typeof original !== "function") throw new Error("it exports no createTransformer");
  const createTransformer: typeof original = (given) => {
    const others = given?.plugins?.filter((entry) => [entry].flat()[0] !== "tickflame/babel") ?? [];
    const transformer = original({ ...given, plugins: [...others, plugin] });
    for (const method of ["getCacheKey", "getCacheKeyAsync"] as const) {
      const getKey = transformer[method];
      if (!getKey) continue;
      transformer[method] = (...args) => {
        seenByBabel.add(args[1]);
        return getKey.apply(transformer, args);
      };
    }
    return transformer;
  };
  for (const holder of [exports, factory]) Reflect.set(holder, "createTransformer", createTransformer);
  if (factory.createTransformer !== createTransformer) throw new Error("its createTransformer is read-only");
  return exports;
}

function readMap({ sourceMapPath }: Transformed): string | undefined {
  return sourceMapPath && fs.existsSync(sourceMapPath) ? fs.readFileSync(sourceMapPath, "utf8") : undefined;
}

/** When Jest adds coverage, it chains a transformer's map only if that is inline. Otherwise its map stops half-way. */
function mapToSource({ result, withoutCoverage }: Compiled): object | string | undefined {
  const map = readMap(result);
  if (!map || !result.code.includes("__coverage__")) return map;
  const target: string | undefined = JSON.parse(map).sourcesContent?.[0];
  if (target === undefined || target === result.originalCode) return map;
  const plain = withoutCoverage();
  const rest = plain.code === target && readMap(plain);
  return rest ? remapping([map, rest], () => null) : map;
}

/** What other transformers have made is instrumented afterwards, so their type checks and caches never see a probe. */
function instrumentCompiled(compiled: Compiled): Transformed {
  const { filename, result, cacheFolder } = compiled;
  const inputSourceMap = mapToSource(compiled);
  const runtime = { kind: "sandbox" } as const;
  const written = result.code === result.originalCode ? undefined : result.originalCode;
  const request = { filename, selection, runtime, inputSourceMap, written };
  const made = instrumentSource(result.code, { ...request, sourceMap: true });
  if (!made.map) return result;
  // Stack traces, inline snapshots and V8's coverage all go through this map.
  const map = JSON.stringify(made.map);
  const mapFile = path.join(cacheFolder, "tickflame", `${createHash("sha256").update(map).digest("hex")}.map`);
  fs.mkdirSync(path.dirname(mapFile), { recursive: true });
  if (!fs.existsSync(mapFile)) replaceText(mapFile, map);
  return { ...result, code: made.code, sourceMapPath: mapFile };
}

function instrumentResult(compiled: Compiled): Transformed {
  const { filename, result } = compiled;
  const file = relativePath(selection.root, filename);
  if (!selection.includesFile(filename)) {
    log.first({ kind: "excluded", file });
    return result;
  }
  // Jest also turns styles and images into modules.
  if (!/\.(?:[cm]?[jt]sx?|vue|svelte)$/.test(filename)) return result;
  try {
    const made = seenByBabel.has(filename) ? result : untimed1(() => instrumentCompiled(compiled));
    log.first({ kind: isInstrumented(made.code) ? "instrumented" : "unchanged", file });
    return made;
  } catch (error) {
    log.notInstrumented(messageOf(error));
    return result;
  }
}

function noteScript(filename: string, given: Transformed, { sourceMapPath }: Transformed): void {
  if (/[\\/]node_modules[\\/]/.test(filename)) return;
  const mapUrl = sourceMapPath ? pathToFileURL(sourceMapPath).href : undefined;
  loadNotes1()?.noteScript(filename, {
    length: given.code.length,
    hadMap: Boolean(given.sourceMapPath),
    mapUrl,
    isPastNode: true,
  });
}

function adaptTransformer(transformer: ScriptTransformer, cacheFolder: string): ScriptTransformer {
  const { transform, transformAsync } = transformer;
  if (!transform || !transformAsync || !Object.isExtensible(transformer)) {
    missedJestHook(log, "@jest/transform", "its transformer has no transform and transformAsync to replace");
    return transformer;
  }
  function finish([filename, request]: Parameters<Transform<unknown>>, result: Transformed): Transformed {
    if (request?.isInternalModule) return result;
    const withoutCoverage = (): Transformed =>
      transformer.transformSource(filename, result.originalCode, { ...request, instrument: false });
    if (!results.has(result)) {
      results.set(result, instrumentResult({ filename, result, cacheFolder, withoutCoverage }));
      noteScript(filename, result, results.get(result)!);
    }
    return results.get(result)!;
  }
  transformer.transform = (...args) => finish(args, transform.apply(transformer, args));
  transformer.transformAsync = async (...args) => finish(args, await transformAsync.apply(transformer, args));
  return transformer;
}

/** Returns new exports, because the module's own can't be redefined. */
export function adaptJestTransform(exports: TransformModule): unknown {
  if (typeof exports.createScriptTransformer !== "function") throw new Error("it exports no createScriptTransformer");
  const value: TransformModule["createScriptTransformer"] = async (config, ...rest) => {
    followJest();
    return adaptTransformer(await exports.createScriptTransformer(config, ...rest), config.cacheDirectory);
  };
  const members = Object.getOwnPropertyDescriptors(exports);
  return Object.defineProperties({}, { ...members, createScriptTransformer: { value, enumerable: true } });
}
