// For code that a loader made of a file, with no source map. Its lines aren't the file's, and some of its functions may
// not be either, so each is looked for in the file by name.
import path from "node:path";
import type { Node } from "@babel/types";
import { parseSource } from "../parse/parse-source.ts";
import { HeapError, SourceError } from "../parse/source-error.ts";
import { siteNodes } from "./edit.ts";
import { describeFunction, type NamedFunction } from "./name-functions.ts";
import { UniqueNames } from "./names.ts";
import { type Origins, ownOrigins } from "./origins.ts";
import { type FoundFunction, type Scan, scanFile } from "./scan.ts";

/** The file of the functions that only the compiled code has, whose lines are that code's. */
export const compiledName = (file: string): string => `${file}?compiled`;

const SPECIFIER = /\b(?:from|import|require)\s*\(?\s*(["'])(.*?)\1/g;

/** Whether the code imports the very file that it stands for, as import-in-the-middle's does. */
export function wrapsFile(code: string, written: string, filename: string): boolean {
  const name = path.basename(filename);
  const endings = [name, encodeURIComponent(name), encodeURI(name)].map((each) => `/${each}`);
  return [...code.matchAll(SPECIFIER)].some(([, , specifier]) => {
    const target = specifier.replace(/[?#].*/, "");
    if (written.includes(specifier) || !endings.some((ending) => target.endsWith(ending))) return false;
    // A compiler may resolve an import of another file of the same name.
    const [file, url] = [filename.replaceAll(path.sep, "/"), decodeURI(target.replace(/%(?![\da-f]{2})/gi, "%25"))];
    return url === `./${name}` || url.endsWith(file);
  });
}

function describeAll({ functions }: Scan): NamedFunction[] {
  const names = new UniqueNames();
  return functions.map((found) => describeFunction(found, names));
}

/** A name less what compilers change in it: `load>db_1.query~2` is `load>query`. */
const gistOf = (name: string): string => name.replace(/~\d+$/, "").replace(/(?<=>(?:new )?)[^>]*\./g, "");

function groupBy<Item>(items: Item[], keyOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  return groups;
}

/** Pairs the items of each key in order, where both sides have as many. */
function pair<Item>(made: Item[], written: Item[], keyOf: (item: Item) => string): Map<Item, Item> {
  const originals = groupBy(written, keyOf);
  return new Map(
    [...groupBy(made, keyOf)].flatMap(([key, items]) => {
      const theirs = originals.get(key);
      return theirs?.length === items.length ? items.map((item, index) => [item, theirs[index]] as const) : [];
    }),
  );
}

/** The nodes that `ofNode` may be asked for. */
function placesIn({ functions, topLevelWaits, allocations, constructors }: Scan): Node[] {
  const edits = [...functions.flatMap(({ suspensions }) => suspensions ?? []), ...topLevelWaits];
  const sites = siteNodes(edits);
  const declared = constructors.map(({ node }) => ("id" in node && node.id) || node);
  return [...new Set([...sites, ...allocations.map(({ place }) => place.node), ...declared])];
}

/** For a file in another language: the line that has the function's name, if there is no doubt which. */
function lineNaming(lines: string[], { name, line }: { name: string; line: number }): number | undefined {
  const word = /([\w$]+)(?:~\d+)?$/.exec(name)?.[1];
  const hasWord = (text: string | undefined): boolean =>
    !!word && !!text?.includes(word) && text.split(/[^\w$]+/).includes(word);
  if (hasWord(lines[line - 1])) return line;
  const first = lines.findIndex(hasWord);
  return first >= 0 && first === lines.findLastIndex(hasWord) ? first + 1 : undefined;
}

/** `written` is the file's own text. */
export function unmappedOrigins(scan: Scan, written: string, filename: string, file: string): Origins {
  const compiled = ownOrigins(compiledName(file));
  let original: Scan | undefined;
  try {
    original = scanFile(parseSource(written, filename), written, scan.tracesAllocations);
  } catch (error) {
    // Another language.
    if (!(error instanceof SourceError) || error instanceof HeapError) throw error;
  }
  const [made, theirs] = [describeAll(scan), original ? describeAll(original) : []];
  const paired = pair(made, theirs, ({ name }) => gistOf(name));
  const originalOf = new Map<FoundFunction, NamedFunction | undefined>(
    scan.functions.map((found, index) => [found, paired.get(made[index])]),
  );
  // If every function of the file is accounted for, the others are the loader's, unless it moved bodies into them.
  const movesBodies = scan.functions.some(({ loweredFrom }) => loweredFrom);
  const isWhole = original !== undefined && paired.size === theirs.length && !movesBodies;
  const lines = original ? [] : written.split(/\r\n?|\n/);
  const nodes = pair(placesIn(scan), original ? placesIn(original) : [], ({ type }) => type);
  return {
    ofFunction(found) {
      const own = { ...compiled.ofFunction(found)!, formerFile: file };
      const from = originalOf.get(found);
      const named = lineNaming(lines, own);
      if (named) return { ...own, file, line: named, column: 0, endLine: named };
      if (!from) return isWhole ? { ...own, skip: own.skip ?? "compiler helper" } : own;
      const { name, line, column, endLine } = from;
      const skip = from.skip === "ignore comment" ? from.skip : own.skip;
      return { file, name, kind: own.kind, line, column, endLine, skip, formerName: own.name };
    },
    ofNode: (node) => (nodes.has(node) ? ownOrigins(file).ofNode(nodes.get(node)!) : compiled.ofNode(node)),
  };
}
