// Finds the file behind a specifier as TypeScript users write it, which Node alone would not.
import fs from "node:fs";
import path from "node:path";
import type { ProjectConfig } from "./tsconfig.ts";

const TYPESCRIPT_FIRST = [".ts", ".tsx", ".js", ".jsx", ".json", ".mts", ".mjs", ".cts", ".cjs"];
const JAVASCRIPT_FIRST = [".js", ".json", ".node", ".ts", ".tsx", ".jsx", ".mjs", ".mts", ".cjs", ".cts"];
const SOURCES_OF: Record<string, string[] | undefined> = {
  ".js": [".ts", ".tsx", ".jsx"],
  ".jsx": [".tsx"],
  ".mjs": [".mts"],
  ".cjs": [".cts"],
};

export function isRelative(specifier: string): boolean {
  return /^\.\.?(?:\/|$)/.test(specifier);
}

export function isFileOnDisk(file: string): boolean {
  try {
    return fs.statSync(file, { throwIfNoEntry: false })?.isFile() ?? false;
  } catch {
    return false;
  }
}

function mainOf(manifest: string): string | undefined {
  try {
    const { main } = JSON.parse(fs.readFileSync(manifest, "utf8"));
    return typeof main === "string" ? main : undefined;
  } catch {
    return undefined;
  }
}

/** Tries an absolute path as a file, with each extension, and as a folder. One that ends in a slash is a folder. */
export function findModuleFile(target: string, prefersTypeScript: boolean, isFile = isFileOnDisk): string | undefined {
  const extensions = prefersTypeScript ? TYPESCRIPT_FIRST : JAVASCRIPT_FIRST;
  const asFile = (file: string): string | undefined => {
    const extension = path.extname(file);
    const sources = (SOURCES_OF[extension] ?? []).map((source) => file.slice(0, -extension.length) + source);
    const named = prefersTypeScript ? [...sources, file] : [file, ...sources];
    return named.find(isFile) ?? extensions.map((added) => file + added).find(isFile);
  };
  const asIndex = (folder: string): string | undefined =>
    extensions.map((added) => path.join(folder, `index${added}`)).find(isFile);

  const file = target.endsWith(path.sep) ? undefined : asFile(target);
  if (file) return file;
  const manifest = path.join(target, "package.json");
  const main = isFile(manifest) ? mainOf(manifest) : undefined;
  return (main && (asFile(path.join(target, main)) ?? asIndex(path.join(target, main)))) || asIndex(target);
}

/** The file that a relative specifier or a tsconfig alias names. Undefined for a package, or if there is none. */
export function resolveImport(
  specifier: string,
  importer: string,
  config: ProjectConfig | undefined,
  isFile = isFileOnDisk,
): string | undefined {
  const isFolder = /(?:^|\/)\.{0,2}$/.test(specifier);
  const targets = isRelative(specifier) ? [path.resolve(importer, "..", specifier)] : config?.aliases(specifier);
  for (const target of targets ?? []) {
    const found = findModuleFile(
      path.resolve(target) + (isFolder ? path.sep : ""),
      /\.[cm]?tsx?$/.test(importer),
      isFile,
    );
    if (found) return found;
  }
  return undefined;
}
