// A package.json decides its files' module type and what `#name` means, so the output needs its own copy of each.
import fs from "node:fs";
import path from "node:path";
import { isInside, mirrorOf, OUTSIDE_FOLDER, specifierOf, withJavaScriptExtension } from "./layout.ts";
import { isFileOnDisk } from "./typescript/resolve-import.ts";

export interface PackageScope {
  folder: string;
  text: string;
  json: { name?: unknown; type?: unknown; imports?: unknown; exports?: unknown; [field: string]: unknown };
}

export type ScopeFinder = (folder: string) => PackageScope | undefined;

function readScope(folder: string): PackageScope | undefined {
  const file = path.join(folder, "package.json");
  if (!isFileOnDisk(file)) return undefined;
  const text = new TextDecoder().decode(fs.readFileSync(file));
  try {
    return { folder, text, json: JSON.parse(text) ?? {} };
  } catch {
    // It is mirrored as it is, so Node refuses the files below it just as it refuses their sources.
    return { folder, text, json: {} };
  }
}

export function createScopeFinder(): ScopeFinder {
  const byFolder = new Map<string, PackageScope | undefined>();
  return function nearest(folder) {
    if (!byFolder.has(folder)) {
      const parent = path.dirname(folder);
      const inherit = (): PackageScope | undefined => (parent === folder ? undefined : nearest(parent));
      byFolder.set(folder, path.basename(folder) === "node_modules" ? undefined : (readScope(folder) ?? inherit()));
    }
    return byFolder.get(folder);
  };
}

function mapStrings(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, change)]));
}

/** The text of a package.json that does in the mirror of `folder` what `scope` does for `folder` itself. */
export function mirrorScope(scope: PackageScope | undefined, folder: string): string {
  // With no type of its own, the output would take that of whatever package it is moved into.
  if (!scope) return "{}\n";
  const rebase = (target: string): string => {
    const file = path.resolve(scope.folder, target);
    const compiled = withJavaScriptExtension(file);
    if (!isInside(folder, file) || (folder === scope.folder && compiled === file)) return target;
    return specifierOf(path.join(folder, "package.json"), compiled, false) + (target.endsWith("/") ? "/" : "");
  };
  const json = { ...scope.json };
  for (const field of ["main", "bin", "exports", "imports"].filter((name) => name in json)) {
    // In `imports`, a target that isn't relative is another package.
    json[field] = mapStrings(json[field], (to) => (field !== "imports" || to.startsWith("./") ? rebase(to) : to));
  }
  return JSON.stringify(json) === JSON.stringify(scope.json) ? scope.text : `${JSON.stringify(json, null, 2)}\n`;
}

/**
 * The folder whose mirror holds a source folder's package.json: the scope's own, or the top of the mirror if the
 * scope lies above that.
 */
export function mirroredScopeFolder(base: string, folder: string, scope: PackageScope | undefined): string {
  const [first, climbed] = mirrorOf(base, folder).split("/");
  const top = first === OUTSIDE_FOLDER ? path.join(base, "../".repeat(Number(climbed)), ".") : base;
  return scope && isInside(top, scope.folder) ? scope.folder : path.resolve(top);
}

function chooseTarget(target: unknown, condition: string): string | undefined {
  if (typeof target === "string") return target;
  if (typeof target !== "object" || target === null) return undefined;
  return Object.entries(target)
    .filter(([key]) => Array.isArray(target) || key === condition || key === "node" || key === "default")
    .map(([, inner]) => chooseTarget(inner, condition))
    .find(Boolean);
}

/** The path that `imports` gives a `#name`, or `exports` the package's own name, under Node's default conditions. */
export function resolveInScope(
  { folder, json }: PackageScope,
  specifier: string,
  condition: "import" | "require",
): string | undefined {
  const isOwnName = typeof json.name === "string" && `${specifier}/`.startsWith(`${json.name}/`);
  if (!isOwnName && !specifier.startsWith("#")) return undefined;
  const wanted = isOwnName ? `.${specifier.slice(String(json.name).length)}` : specifier;
  const field = (isOwnName ? json.exports : json.imports) ?? {};
  const hasSubpaths = typeof field === "object" && /^[.#]/.test(Object.keys(field)[0] ?? "");
  const table: [string, unknown][] = hasSubpaths ? Object.entries(field) : [[".", field]];
  const specificity = (key: string): number => (key.includes("*") ? key.indexOf("*") : Number.MAX_SAFE_INTEGER);
  for (const [key, value] of table.sort(([a], [b]) => specificity(b) - specificity(a) || b.length - a.length)) {
    const [before, after] = key.split("*");
    if (after === undefined ? key !== wanted : !wanted.startsWith(before) || !wanted.endsWith(after)) continue;
    const star = wanted.slice(before.length, wanted.length - (after?.length ?? 0));
    const target = chooseTarget(value, condition);
    return target?.startsWith("./")
      ? path.join(
          folder,
          target.replaceAll("*", () => star),
        )
      : undefined;
  }
  return undefined;
}
