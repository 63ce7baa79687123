import path from "node:path";

export function toSlashes(file: string): string {
  return file.replaceAll(path.sep, "/");
}

export function isInside(file: string, folder: string): boolean {
  return file.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}

export function isDeclarationFile(file: string): boolean {
  return /\.d\.[cm]?ts$/.test(file);
}

export function isCodeFile(file: string): boolean {
  return /\.(?:[cm]?[jt]s|[jt]sx)$/.test(file) && !isDeclarationFile(file);
}

/** A path without its extension, so that a source and what it compiles to are the same. */
export function stemOf(file: string): string {
  return file.replace(/\.(?:d\.[cm]?ts|[cm]?[jt]s|[jt]sx)$/, "");
}
