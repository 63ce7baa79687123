// Which functions are given to `then`, `catch` or `finally`, by whom, and for which promise.
import type { FunctionProfile } from "@tickflame/profile";
import { splitLines } from "./page-data.ts";
import { type PromiseChain, readChain } from "./promise-chain.ts";

export interface PromiseCallback {
  /** The functions around the place where it is given, innermost first. */
  holders: FunctionProfile[];
  /** Only the source tells. */
  chain: PromiseChain | undefined;
}

/** By function id. */
export type PromiseCallbacks = Map<number, PromiseCallback>;

const WRITTEN_IN_PLACE = />(?:.*\.)?(?:then|catch|finally)(?:~\d+)?$/;
/** With the name that it is given, if that is all. */
const GIVING = /\.(?:then|catch|finally)\(\s*(?=(?:[\w$]+\.)*([\w$#]+)\s*[,)]|)/g;

const baseOf = ({ name }: FunctionProfile): string => name.replace(/~\d+$/, "");
/** What a call of it says in the source. */
export const calledAs = (fn: FunctionProfile): string => baseOf(fn).split(/[.>]/).at(-1)!;

function listBy(functions: FunctionProfile[], keyOf: (fn: FunctionProfile) => string): Map<string, FunctionProfile[]> {
  const lists = new Map<string, FunctionProfile[]>();
  for (const fn of functions) if (!lists.get(keyOf(fn))?.push(fn)) lists.set(keyOf(fn), [fn]);
  return lists;
}

/** Each `.then(` of a file, and where its argument starts. */
function* findGivings(
  source: string,
): Generator<{ line: number; column: number; name?: string; chain?: PromiseChain }> {
  const lines = splitLines(source);
  const text = lines.join("\n");
  let [row, rowStart] = [0, 0];
  for (const { 0: found, 1: name, index } of text.matchAll(GIVING)) {
    const start = index + found.length;
    while (rowStart + lines[row].length < start) rowStart += lines[row++].length + 1;
    yield { line: row + 1, column: start - rowStart, name, chain: readChain(text, index) };
  }
}

/** One that is given by its name is found only in `sources`, and only if one place gives it. */
export function findPromiseCallbacks(
  functions: FunctionProfile[],
  sources: { file: string; text: string }[],
): PromiseCallbacks {
  const byFile = listBy(functions, ({ file }) => file);
  const around = (file: string, line: number, column: number): FunctionProfile[] =>
    byFile
      .get(file)!
      .filter((fn) => (fn.line < line || (fn.line === line && fn.column < column)) && line <= fn.endLine)
      .sort((a, b) => b.line - a.line || b.column - a.column);
  const callbacks: PromiseCallbacks = new Map();
  const byPlace = new Map<string, PromiseCallback>();
  for (const fn of functions.filter(({ name }) => WRITTEN_IN_PLACE.test(name))) {
    // Ends have no column, so on a function's last line only a name tells what is inside it.
    const holds = (outer: FunctionProfile): boolean =>
      fn.line < outer.endLine || fn.name.startsWith(`${baseOf(outer)}>`);
    callbacks.set(fn.id, { holders: around(fn.file, fn.line, fn.column).filter(holds), chain: undefined });
    byPlace.set(`${fn.line} ${fn.column} ${fn.file}`, callbacks.get(fn.id)!);
  }

  const byName = listBy(functions, (fn) => baseOf(fn).split(".").at(-1)!);
  const seen = new Set(callbacks.keys());
  for (const { file, text } of sources.filter((source) => byFile.has(source.file))) {
    for (const { line, column, name, chain } of findGivings(text)) {
      const inPlace = byPlace.get(`${line} ${column} ${file}`);
      if (inPlace) inPlace.chain = chain;
      const named = byName.get(name ?? "") ?? [];
      const [fn, other] = named.length > 1 ? named.filter((each) => each.file === file) : named;
      if (!fn || other) continue;
      if (seen.has(fn.id)) callbacks.delete(fn.id);
      else callbacks.set(fn.id, { holders: around(file, line, column), chain });
      seen.add(fn.id);
    }
  }
  return callbacks;
}
