// Where each source lands in the output. Sources are absolute paths; outputs are from the output folder, with `/`.
import fs from "node:fs";
import path from "node:path";
import { relativePath } from "@tickflame/transform/selection";

/** Holds the files that sources import from above their own folder, under the number of folders climbed. */
export const OUTSIDE_FOLDER = "tickflame-outside";

const COMPILED = /(?<!\.d(?:\.[^./\\]+)?)\.(?:[cm]?ts|[jt]sx)$/;
const CODE = /\.(?:[cm]?[jt]s|[jt]sx)$/;
const DECLARATION = /\.d\.(?:[^./\\]+\.)?[cm]?ts$/;

export interface Layout {
  out: string;
  /** The folder that `out` mirrors: the source folder, or the one that all sources share. */
  base: string;
  /** For every file under the sources, by its real path. */
  outputs: Map<string, string>;
}

export function isInside(folder: string, file: string): boolean {
  return file === folder || file.startsWith(folder.endsWith(path.sep) ? folder : folder + path.sep);
}

export function isDeclaration(file: string): boolean {
  return DECLARATION.test(file);
}

export function isCode(file: string): boolean {
  return CODE.test(file) && !isDeclaration(file);
}

export function needsCompiling(file: string): boolean {
  return COMPILED.test(file);
}

export function isDependency(file: string): boolean {
  return /(?:^|[/\\])node_modules[/\\]/.test(file);
}

export function withJavaScriptExtension(file: string): string {
  return needsCompiling(file) ? file.replace(/\.([cm]?)[jt]sx?$/, ".$1js") : file;
}

/** The name of a file once it is compiled. If a sibling has the better right to `a.js`, `a.ts` becomes `a.ts.js`. */
export function compiledName(file: string, exists: (sibling: string) => boolean): string {
  const compiled = withJavaScriptExtension(file);
  if (compiled === file) return file;
  const stem = compiled.slice(0, -path.extname(compiled).length);
  const rivals = compiled.endsWith(".js") ? [compiled, `${stem}.ts`, `${stem}.tsx`, file] : [compiled, file];
  return rivals.slice(0, rivals.indexOf(file)).some(exists) ? file + path.extname(compiled) : compiled;
}

/** Where a file or folder is mirrored, before any change of extension. */
export function mirrorOf(base: string, file: string): string {
  const climb = /^(?:\.\.(?:\/|$))+/;
  return relativePath(base, file).replace(climb, (ups) => `${OUTSIDE_FOLDER}/${Math.ceil(ups.length / 3)}/`);
}

/** The output of a file that is imported by the sources, but isn't among them. */
export function carriedOutput(base: string, file: string): string {
  return mirrorOf(base, compiledName(file, fs.existsSync));
}

/** The specifier by which an importer names a file. Both are absolute. */
export function specifierOf(importer: string, file: string, asUrl: boolean): string {
  const relative = relativePath(path.dirname(importer), file);
  const specifier = relative.startsWith("../") ? relative : `./${relative}`;
  return asUrl ? specifier.replace(/[%#?\\\t\r\n]/g, encodeURIComponent) : specifier;
}

/** What the files that could answer one specifier have in common: `a` for `a.js`, `a.ts` and `a/index.ts`. */
export function stemOf(base: string, file: string): string {
  return relativePath(base, file)
    .replace(/\.(?:[cm]?[jt]s|[jt]sx|json)$/, "")
    .replace(/(?:^|\/)index$/, "");
}
