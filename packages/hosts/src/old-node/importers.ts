// With no resolve hook, a module's importer is found from the specifiers in the text that has loaded.
import fs from "node:fs";
import { isBuiltin } from "node:module";
import path from "node:path";

const { existsSync } = fs;
const realPathOf = fs.realpathSync.native;

const SPECIFIER = /\b(?:from|import)\s*(\(\s*)?["'`]([^"'`\n]{1,300})["'`]/g;
const BARE = /^[#@\w]/;
/** Types in JSDoc and examples in comments look like imports. */
const IN_COMMENT = /\n\s*(?:\*(?!\/)|\/\/|\/\*\* *@)[^\n]*$/;
const PACKAGE = /^(?:@[^/]+\/)?[^/]+/;

interface Mention {
  importer: string;
  isDynamic: boolean;
}

export interface Importers {
  /** A required file's text is looked at only if an ES module loads later. */
  addRequired(source: string, filename: string): void;
  /** Returns the modules of Node's own that the file is the first to import. */
  addImported(source: string, filename: string): string[];
  /** Undefined for the program's entry, and for a specifier that is computed. */
  of(filename: string): string | undefined;
}

function folderOfPackage(name: string, from: string): string | undefined {
  const folder = path.join(from, "node_modules", name);
  if (existsSync(folder)) return realPathOf(folder);
  return path.dirname(from) === from ? undefined : folderOfPackage(name, path.dirname(from));
}

function folderOfManifest(folder: string): string {
  const isLast = path.dirname(folder) === folder || existsSync(path.join(folder, "package.json"));
  return isLast ? folder : folderOfManifest(path.dirname(folder));
}

function fileOf(specifier: string, importer: string): string {
  const name = specifier.replace(/^file:\/\/|[?#].*/g, "");
  return path.resolve(path.dirname(importer), name.includes("%") ? decodeURIComponent(name) : name);
}

export function findImporters(): Importers {
  const unread = new Map<string, string>();
  const byFile = new Map<string, Mention>();
  /** Specifiers such as `package/part` and `#alias` that no file has been matched to, in the order that Node meets them. */
  const waiting = new Map<string, Mention & { specifier: string; folder?: string }>();
  const met = new Set<string>();

  function read(source: string, importer: string): string[] {
    const builtins: string[] = [];
    for (const { 1: parenthesis, 2: specifier, index } of source.matchAll(SPECIFIER)) {
      if (IN_COMMENT.test(index < 200 ? `\n${source.slice(0, index)}` : source.slice(index - 200, index))) continue;
      const mention = { importer, isDynamic: parenthesis !== undefined };
      // `import()` may never be called, but a declaration is followed at once.
      const replaces = (known: Mention | undefined): boolean => known?.isDynamic === true && !mention.isDynamic;
      if (/^(?:\.{0,2}\/|file:)/.test(specifier)) {
        const file = fileOf(specifier, importer);
        if (!byFile.has(file) || replaces(byFile.get(file))) byFile.set(file, mention);
        continue;
      }
      if (!BARE.test(specifier)) continue;
      // Each package has aliases of its own, and may have its own copy of a dependency.
      const scope = isBuiltin(specifier) ? "" : (/^.*[\\/]node_modules[\\/][^\\/]+/.exec(importer)?.[0] ?? "");
      const key = specifier.startsWith("#") ? `${scope} ${specifier}` : specifier;
      if (met.has(key) && !replaces(waiting.get(key))) continue;
      met.add(key);
      if (!isBuiltin(specifier)) waiting.set(key, { ...mention, specifier });
      else if (!mention.isDynamic) builtins.push(specifier.replace(/^(?:node:)?/, "node:"));
    }
    return builtins;
  }

  function takeWaiting(filename: string, isDynamic: boolean): string | undefined {
    for (const [key, mention] of waiting) {
      if (mention.isDynamic !== isDynamic || mention.importer === filename) continue;
      const from = path.dirname(mention.importer);
      mention.folder ??= mention.specifier.startsWith("#")
        ? folderOfManifest(from)
        : (folderOfPackage(PACKAGE.exec(mention.specifier)![0], from) ?? "");
      const rest =
        mention.folder && filename.startsWith(mention.folder + path.sep) && filename.slice(mention.folder.length);
      if (!rest || rest.includes("node_modules")) continue;
      waiting.delete(key);
      return mention.importer;
    }
    return undefined;
  }

  /** A specifier can be any text, and the program must load whatever we make of it. */
  function orElse<Result>(fallback: Result, work: () => Result): Result {
    try {
      return work();
    } catch {
      return fallback;
    }
  }

  return {
    addRequired: (source, filename) => void unread.set(filename, source),
    addImported: (source, filename) => orElse([], () => read(source, filename)),
    of(filename) {
      const declared = byFile.get(filename);
      if (declared?.isDynamic === false) return declared.importer;
      for (const [importer, source] of unread) orElse([], () => read(source, importer));
      unread.clear();
      const named = byFile.get(filename);
      if (named?.isDynamic === false) return named.importer;
      return orElse(undefined, () => takeWaiting(filename, false) ?? named?.importer ?? takeWaiting(filename, true));
    },
  };
}
