import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import type { BabelFile, ConfigAPI, PluginObj } from "@babel/core";
import { isOn, readVariable } from "@tickflame/run";
import {
  type BabelTools,
  emitAst,
  isInstrumented,
  linkTo,
  noteOrigins,
  planFile,
  readInputMap,
} from "@tickflame/transform";
import { resolveSelection, type Selection, type SelectionOptions } from "@tickflame/transform/selection";
import { runtimeFile } from "../instrumenter.ts";
import { followJest } from "../jest/follow.ts";
import { admitsBuild, type PluginOptions, printNote } from "../plugin-options.ts";
import { listMadeByThisRun } from "../test-run.ts";
import { cacheKey, noteLists } from "./cache-key.ts";
import { afterReactCompiler } from "./react-compiler.ts";
import { followWebpack, isRebuilding, noteCompiled } from "./webpack-builds.ts";

export type BabelApi = ConfigAPI & BabelTools & { addExternalDependency?(file: string): void };

/** A config may list the plugin twice, and the second finds no trace of the first in the source text. */
const INSTRUMENTED = Symbol.for("tickflame.instrumented");
/** As this loads, because with a warm cache Jest never calls the plugin. */
const inJest = followJest();

const isWebpack = (api: BabelApi): boolean => api.caller((caller) => caller?.name === "babel-loader");
const filenameOf = ({ opts }: BabelFile): string => path.resolve(opts.cwd ?? ".", opts.filename ?? "unknown");

/** Where Babel was started, unless it was pointed at a config somewhere else. */
function startingFolder(configFolder: string): string {
  const cwd = process.cwd();
  const isAbove = path.join(cwd, path.sep).startsWith(path.join(configFolder, path.sep));
  return isAbove || configFolder.split(path.sep).includes("node_modules") ? cwd : configFolder;
}

function stampOf(file: string): string {
  const stats = fs.statSync(file, { bigint: true, throwIfNoEntry: false });
  return `${file} ${stats?.ino} ${stats?.size} ${stats?.ctimeNs}`;
}

/** Resolves the options, and has Babel call the plugin again when a candidate list appears or changes. */
function watchSelection(api: BabelApi, options: SelectionOptions, configFolder: string): Selection {
  const given = [options.candidates ?? []].flat();
  const placesOf = (list: string): string[] =>
    [startingFolder(configFolder), process.cwd(), configFolder].map((folder) => path.resolve(folder, list));
  const locate = (list: string): string => {
    if (typeof list !== "string" || list.trim() === "") return list;
    const places = placesOf(list);
    return places.find((place) => fs.existsSync(place)) ?? places[0];
  };
  const candidates = given.map(locate).filter((list) => !inJest || list !== listMadeByThisRun());
  const cwd = startingFolder(configFolder);
  const host = { cwd, onNote: printNote, ownOptions: ["production"] };
  const selection = resolveSelection({ ...options, candidates }, { ...host, missingList: "survey" });
  api.cache.invalidate(() => [process.cwd(), readVariable("root"), ...given.map(locate).map(stampOf)].join("\n"));
  // babel-loader must also learn of a list that is yet to appear. Other hosts may fail on a missing file.
  for (const list of candidates) if (isWebpack(api) || fs.existsSync(list)) api.addExternalDependency?.(list);
  if (inJest) noteLists(given.flatMap(placesOf));
  return selection;
}

/** Returns whether the file gets probes, or may yet. */
function instrumentFile(api: BabelApi, file: BabelFile, selection: Selection): boolean {
  const { ast, opts } = file;
  const code = file.code ?? "";
  const filename = filenameOf(file);
  if (INSTRUMENTED in ast.program) return true;
  if (!selection.includesFile(filename) || isInstrumented(code)) return false;
  Object.defineProperty(ast.program, INSTRUMENTED, { value: true });
  const givenMap = (opts.inputSourceMap as object | boolean | undefined) ?? true;
  const inputMap = readInputMap(code, filename, selection.root, givenMap === true ? undefined : givenMap);
  // `module` is Babel's default, which says nothing about the file.
  const sourceType = opts.sourceType === "module" || opts.sourceType === "unambiguous" ? undefined : opts.sourceType;
  const options: Parameters<typeof planFile>[2] = {
    filename,
    selection,
    runtime: inJest ? { kind: "sandbox" } : linkTo(),
    sourceType: sourceType ?? undefined,
    inputMap,
  };
  function addProbes(): boolean {
    const plan = planFile(ast, code, options);
    if (!plan.changed) return false;
    emitAst(api, ast.program, plan);
    file.scope.crawl();
    return true;
  }
  let isPending = true;
  const waits = afterReactCompiler(file, () => {
    if (isPending) addProbes();
    isPending = false;
  });
  if (!waits) return addProbes();
  options.originsIn = noteOrigins(ast, code, options);
  return true;
}

/** Keeps what this build makes out of the next one, which may have another mode or environment. */
function guardWebpackBuild(api: BabelApi, isProduction: boolean): void {
  // babel-loader uses a cached result only while its dependencies have the same times, and a folder has none.
  api.addExternalDependency?.(runtimeFile(""));
  if (followWebpack() || isProduction) return;
  printNote(
    "warning: the Babel plugin can't see the bundler's mode from here, and instruments this build. Set " +
      "NODE_ENV=production for a production build.",
  );
}

export default function babelPlugin(api: BabelApi, options: PluginOptions, configFolder: string): PluginObj {
  api.assertVersion("^7.0.0 || ^8.0.0");
  // Babel keeps a plugin for as long as the process lives, unless one of these changes.
  api.cache.using(() => `${process.env.NODE_ENV} ${readVariable("production")}`);
  // `BABEL_ENV` hides `NODE_ENV`, and often names only a module format.
  const isProduction = !inJest && (api.env("production") || process.env.NODE_ENV === "production");
  const selection = admitsBuild(options, isProduction) ? watchSelection(api, options, configFolder) : undefined;
  // With this option, no variable can have a production build instrumented, so caches may keep it.
  if (!selection && options.production === false) return { name: "tickflame", visitor: {} };
  const inWebpack = isWebpack(api);
  if (inWebpack) guardWebpackBuild(api, isProduction);
  return {
    // Caches that outlive the process, such as @babel/register's, are keyed by the names of plugins.
    name: selection ? `tickflame:${selection.cacheKey.slice(0, 12)}` : "tickflame",
    // `pre` runs before any plugin's visitor, so the plan sees the source before anything is lowered or hoisted.
    pre(file) {
      const hasProbes = selection && admitsBuild(options, isRebuilding()) && instrumentFile(api, file, selection);
      if (inWebpack) noteCompiled(filenameOf(file), hasProbes ? options : undefined, isProduction);
    },
    visitor: {},
  };
}

/** babel-loader knows no dependencies before 8.3, so a key may come back only where the options decide all. */
function keyOutsideJest(): string {
  return process.env.NODE_ENV === "production" && !isOn("production") ? "production" : randomUUID();
}

// Caches that are keyed by the JSON of the config call this.
Object.assign(babelPlugin, { toJSON: inJest ? cacheKey : keyOutsideJest });
