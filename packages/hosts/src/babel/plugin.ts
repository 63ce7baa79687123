import fs from "node:fs";
import path from "node:path";
import type { BabelFile, ConfigAPI, PluginObj } from "@babel/core";
import { readVariable } from "@tickflame/run";
import { type BabelTools, emitAst, isInstrumented, linkTo, planFile, readInputMap } from "@tickflame/transform";
import { resolveSelection, type Selection, type SelectionOptions } from "@tickflame/transform/selection";
import { followJest } from "../jest/follow.ts";
import { admitsBuild, type PluginOptions, printNote } from "../plugin-options.ts";
import { listMadeByThisRun } from "../test-run.ts";
import { cacheKey, noteLists } from "./cache-key.ts";

export type BabelApi = ConfigAPI & BabelTools & { addExternalDependency?(file: string): void };

/** A config may list the plugin twice, and the second finds no trace of the first in the source text. */
const INSTRUMENTED = Symbol.for("tickflame.instrumented");
/** As this loads, because with a warm cache Jest never calls the plugin. */
const inJest = followJest();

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
  const isWebpack = api.caller((caller) => caller?.name === "babel-loader");
  for (const list of candidates) if (isWebpack || fs.existsSync(list)) api.addExternalDependency?.(list);
  if (inJest) noteLists(given.flatMap(placesOf));
  return selection;
}

function instrumentFile(api: BabelApi, file: BabelFile, selection: Selection): void {
  const { ast, opts } = file;
  const code = file.code ?? "";
  const filename = path.resolve(opts.cwd ?? ".", opts.filename ?? "unknown");
  if (!selection.includesFile(filename) || INSTRUMENTED in ast.program || isInstrumented(code)) return;
  Object.defineProperty(ast.program, INSTRUMENTED, { value: true });
  const givenMap = (opts.inputSourceMap as object | boolean | undefined) ?? true;
  const inputMap = readInputMap(code, filename, selection.root, givenMap === true ? undefined : givenMap);
  // `module` is Babel's default, which says nothing about the file.
  const sourceType = opts.sourceType === "module" || opts.sourceType === "unambiguous" ? undefined : opts.sourceType;
  const plan = planFile(ast, code, {
    filename,
    selection,
    runtime: inJest ? { kind: "sandbox" } : linkTo(),
    sourceType: sourceType ?? undefined,
    inputMap,
  });
  if (!plan.changed) return;
  emitAst(api, ast.program, plan);
  file.scope.crawl();
}

/** React Compiler leaves alone a function that has `finally`, so when it comes first in the config it goes first. */
function followsReactCompiler(file: BabelFile): boolean {
  const keys = (file.opts.plugins as { key: string }[]).map(({ key }) => key);
  const compiler = keys.findIndex((key) => /react-(?:compiler|forget)/.test(key));
  return compiler >= 0 && compiler < keys.findIndex((key) => key.startsWith("tickflame"));
}

export default function babelPlugin(api: BabelApi, options: PluginOptions, configFolder: string): PluginObj {
  api.assertVersion("^7.0.0 || ^8.0.0");
  if (!admitsBuild(options, !inJest && api.env("production"))) return { name: "tickflame", visitor: {} };
  const selection = watchSelection(api, options, configFolder);
  return {
    // Caches that outlive the process, such as @babel/register's, are keyed by the names of plugins.
    name: `tickflame:${selection.cacheKey.slice(0, 12)}`,
    // `pre` runs before any plugin's visitor, so the plan sees the source before anything is lowered or hoisted.
    pre(file) {
      if (!followsReactCompiler(file)) instrumentFile(api, file, selection);
    },
    visitor: { Program: (_, { file }) => instrumentFile(api, file, selection) },
  };
}

if (inJest) Object.assign(babelPlugin, { toJSON: cacheKey });
