import path from "node:path";
import { ts } from "../compiler.ts";
import type { Config } from "./configs.ts";
import { mapTargets, type Package, stringsIn } from "./packages.ts";
import { isInside } from "./paths.ts";
import type { Sources } from "./sources.ts";

export type Resolve = (specifier: string, fromFile: string, isRequire: boolean) => ts.ResolvedModuleFull | undefined;

/** The most lenient settings: the aim is to find what an import means, not to judge it. */
export const MODULE_OPTIONS: ts.CompilerOptions = {
  module: ts.ModuleKind.Preserve,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  allowJs: true,
  resolveJsonModule: true,
  allowImportingTsExtensions: true,
  esModuleInterop: true,
  allowSyntheticDefaultImports: true,
  jsx: ts.JsxEmit.Preserve,
};

/** Resolves each file's imports by its own config, and to the project's sources in place of their built files. */
export function createResolver(
  configs: Config[],
  sources: Sources,
  packages: Package[],
  packageOf: (folder: string) => Package,
): Resolve {
  const deepestFirst = configs.toSorted((a, b) => b.folder.length - a.folder.length);
  const scopes = deepestFirst.map(({ folder, options: own, fileNames }) => {
    const options = { ...own, ...MODULE_OPTIONS, customConditions: [...(own.customConditions ?? []), "node"] };
    const cache = ts.createModuleResolutionCache(folder, (name) => name, options);
    return { folder, files: new Set(fileNames), options, cache };
  });

  /** What a specifier may mean where nothing is built, or the workspaces aren't linked yet. */
  function unbuiltTargets(specifier: string, fromFolder: string): string[] {
    if (/^\.\.?(?:\/|$)/.test(specifier)) return [path.posix.join(fromFolder, specifier)];
    if (specifier.startsWith("#")) {
      const { folder, manifest } = packageOf(fromFolder);
      return mapTargets(manifest.imports, specifier).map((target) => path.posix.join(folder, target));
    }
    const owner = packages.find(({ manifest }) => isInside(`${specifier}/`, String(manifest.name)));
    if (!owner) return [];
    const { exports, main, module, types } = owner.manifest;
    const key = `.${specifier.slice(owner.name.length)}`;
    const plain = key === "." ? stringsIn([main, module, types, "index", "src/index"]) : [key];
    return [...mapTargets(exports, key), ...plain].map((target) => path.posix.join(owner.folder, target));
  }

  return (specifier, fromFile, isRequire) => {
    const { options, cache } =
      scopes.find(({ files }) => files.has(fromFile)) ??
      scopes.find(({ folder }) => isInside(fromFile, folder)) ??
      scopes.at(-1)!;
    const mode = isRequire ? ts.ModuleKind.CommonJS : ts.ModuleKind.ESNext;
    const { resolvedModule } = ts.resolveModuleName(specifier, fromFile, options, ts.sys, cache, undefined, mode);
    const found = resolvedModule?.resolvedFileName;
    if (found?.endsWith(".json")) return resolvedModule;
    const isOurs = (file: string): boolean => packages.includes(packageOf(path.posix.dirname(file)));
    const targets = found ? [found] : unbuiltTargets(specifier, path.posix.dirname(fromFile));
    const source = targets
      .filter(isOurs)
      .map((target) => sources.sourceOf(target))
      .find(Boolean);
    if (!source) return resolvedModule;
    return { resolvedFileName: source, extension: path.extname(source), isExternalLibraryImport: false };
  };
}
