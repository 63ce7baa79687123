// Next.js runs bundles, which hold its own code and the dependencies as well as the app's. So here the selection is of
// the sources that a bundle's map names.
import fs from "node:fs";
import path from "node:path";
import type { Loss } from "@tickflame/run";
import { resolveSelection, type Selection, type SelectionOptions } from "@tickflame/transform/selection";

const { existsSync } = fs;

const DEFAULT_FOLDER = /^.*[\\/]\.next(?=[\\/])/s;
const SERVER_FOLDER = /[\\/](?:dev[\\/])?server(?=[\\/])/g;
const IN_DEPENDENCY = /[\\/]node_modules[\\/]/;
const SOURCE_NAME = /\.(?:[cm]?[jt]sx?|mdx)$/;
const TURBOPACKS_OWN = /(?:^|\/)\[(?:turbopack|project|externals|next)\]\//;

/** `.next`, or the `distDir` that a config names, if the file is in it. */
export function outputFolderOf(filename: string): string | undefined {
  if (IN_DEPENDENCY.test(filename)) return undefined;
  const named = DEFAULT_FOLDER.exec(filename)?.[0];
  // A standalone build holds a copy of the app, with an output folder of its own.
  if (named && !filename.startsWith(path.join(named, "standalone"))) return named;
  for (const { 0: server, index } of filename.matchAll(SERVER_FOLDER)) {
    const folder = filename.slice(0, index);
    if (existsSync(path.join(folder, server, "next-font-manifest.json"))) return folder;
  }
  return undefined;
}

/** Every route requires its bundler's runtime. The group is set for webpack's. */
const RUNTIME = /[\\/]server[\\/](?:(webpack)(?:-api)?-runtime|chunks[\\/](?:ssr[\\/])?\[turbopack\]_runtime)\.js$/;
const NO_MAPS =
  "This Next.js build has no source maps for the server, so the app's functions can't be told from Next's own.";
const FOR_WEBPACK = "Set experimental.serverSourceMaps to true in next.config, and build again.";
const FOR_TURBOPACK =
  "Keep the .map files that Turbopack makes. A standalone build lacks them until you copy them in: " +
  "cp -r .next/server/chunks .next/standalone/.next/server/";

/** A production build by webpack has none unless its config asks for them, and a standalone one by Turbopack never. */
export function lackOfMaps(filename: string): Loss | undefined {
  const runtime = RUNTIME.exec(filename);
  if (!runtime || existsSync(`${filename}.map`) || outputFolderOf(filename) === undefined) return undefined;
  // `next dev` has its maps inside the modules.
  const isDev = existsSync(path.join(filename.slice(0, runtime.index), "static/development"));
  return isDev ? undefined : { problem: NO_MAPS, advice: runtime[1] ? FOR_WEBPACK : FOR_TURBOPACK };
}

export function selectNextSources(selection: Selection, options: SelectionOptions): Selection {
  const { root, settings } = selection;
  const isNarrowed = (settings.mode === "narrowed" || settings.narrowed) === true;
  const hasIncludes = [options.include ?? []].flat().some((glob) => !glob.startsWith("!"));
  let withoutIncludes: Selection | undefined;
  const byFolder = new Map<string, Selection>();

  function sourcesOf(folder: string): Selection {
    const verdicts = new Map<string, boolean>();
    function judge(file: string): boolean {
      const source = path.resolve(root, file);
      if (TURBOPACKS_OWN.test(file)) return false;
      // Turbopack's maps for the Edge runtime lead into the output, to no file. The app's code there must get its warning.
      if (source.startsWith(folder + path.sep))
        return SOURCE_NAME.test(file) && !IN_DEPENDENCY.test(source) && !existsSync(source);
      // webpack gives Next's own sources paths that lead out of the app, to no file. A server may lack the app's too.
      const isReal =
        (source.startsWith(path.dirname(folder) + path.sep) && SOURCE_NAME.test(file)) || existsSync(source);
      return isReal && selection.includesFile(source);
    }
    const admits = (file: string): boolean => verdicts.get(file) ?? verdicts.set(file, judge(file)).get(file)!;
    const sources: Selection = {
      ...selection,
      forFile: () => sources,
      mayHaveFunctions: (file) => selection.mayHaveFunctions(file) && admits(file),
      includesFunction: (file, name) => selection.includesFunction(file, name) && admits(file),
    };
    return sources;
  }

  return {
    ...selection,
    includesFile(file) {
      if (selection.includesFile(file)) return true;
      if (!hasIncludes || outputFolderOf(file) === undefined) return false;
      return (withoutIncludes ??= resolveSelection({ root, exclude: options.exclude })).includesFile(file);
    },
    forFile(file) {
      const folder = outputFolderOf(file);
      // A list may name any function, and an include that names the output asks for all of it.
      if (folder === undefined || isNarrowed || (hasIncludes && selection.includesFile(file)))
        return selection.forFile(file);
      return byFolder.get(folder) ?? byFolder.set(folder, sourcesOf(folder)).get(folder)!;
    },
  };
}
