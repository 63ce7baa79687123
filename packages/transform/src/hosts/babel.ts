import fs from "node:fs";
import path from "node:path";
import type { BabelFile, ConfigAPI, PluginObj } from "@babel/core";
import { printable } from "@tickflame/profile/printable";
import { type BabelTools, emitAst } from "../emit/babel.ts";
import type { Selection, SelectionOptions } from "../options.ts";
import { readInputMap } from "../parse/input-map.ts";
import { isInstrumented, planFile } from "../plan/plan.ts";
import { resolveSelection } from "../selection.ts";
import { linkTo } from "./library.ts";

export type BabelApi = ConfigAPI & BabelTools & { addExternalDependency?(file: string): void };

const notesPrinted = new Set<string>();
/** A config may list the plugin twice, and the second finds no trace of the first in the source text. */
const instrumentedPrograms = new WeakSet<object>();

function printNote(text: string): void {
  if (!notesPrinted.has(text)) process.stderr.write(`tickflame: ${printable(text)}\n`);
  notesPrinted.add(text);
}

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
  const locate = (list: string): string => {
    if (typeof list !== "string" || list.trim() === "") return list;
    const places = [startingFolder(configFolder), process.cwd(), configFolder].map((folder) =>
      path.resolve(folder, list),
    );
    return places.find((place) => fs.existsSync(place)) ?? places[0];
  };
  const candidates = given.map(locate);
  const cwd = startingFolder(configFolder);
  const selection = resolveSelection({ ...options, candidates }, { cwd, missingList: "survey", onNote: printNote });
  api.cache.invalidate(() => [process.cwd(), process.env.TICKFLAME_ROOT, ...given.map(locate).map(stampOf)].join("\n"));
  for (const list of candidates) if (fs.existsSync(list)) api.addExternalDependency?.(list);
  return selection;
}

function instrumentFile(api: BabelApi, file: BabelFile, selection: Selection): void {
  const { ast, opts } = file;
  const code = file.code ?? "";
  const filename = path.resolve(opts.cwd ?? ".", opts.filename ?? "unknown");
  if (!selection.includesFile(filename) || instrumentedPrograms.has(ast.program) || isInstrumented(code)) return;
  instrumentedPrograms.add(ast.program);
  const givenMap = (opts.inputSourceMap as object | boolean | undefined) ?? true;
  const inputMap = readInputMap(code, filename, selection.root, givenMap === true ? undefined : givenMap);
  // `module` is Babel's default, which says nothing about the file.
  const sourceType = opts.sourceType === "module" || opts.sourceType === "unambiguous" ? undefined : opts.sourceType;
  const plan = planFile(ast, code, {
    filename,
    selection,
    runtime: linkTo(),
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

export default function babelPlugin(api: BabelApi, options: SelectionOptions, configFolder: string): PluginObj {
  api.assertVersion("^7.0.0 || ^8.0.0");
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
