// Which functions are given to `then`, `catch` or `finally`, and by whom.
import type { FunctionProfile } from "@tickflame/profile";
import { splitLines } from "./page-data.ts";

/** By function id: the functions around the place where it is given, innermost first. */
export type PromiseCallbacks = Map<number, FunctionProfile[]>;

const WRITTEN_IN_PLACE = />(?:.*\.)?(?:then|catch|finally)(?:~\d+)?$/;
const GIVEN_BY_NAME = /\.(?:then|catch|finally)\(\s*(?:[\w$]+\.)*([\w$#]+)\s*[,)]/g;

const baseOf = ({ name }: FunctionProfile): string => name.replace(/~\d+$/, "");

function listBy(functions: FunctionProfile[], keyOf: (fn: FunctionProfile) => string): Map<string, FunctionProfile[]> {
  const lists = new Map<string, FunctionProfile[]>();
  for (const fn of functions) if (!lists.get(keyOf(fn))?.push(fn)) lists.set(keyOf(fn), [fn]);
  return lists;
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
  for (const fn of functions.filter(({ name }) => WRITTEN_IN_PLACE.test(name))) {
    // Ends have no column, so on a function's last line only a name tells what is inside it.
    const holds = (outer: FunctionProfile): boolean =>
      fn.line < outer.endLine || fn.name.startsWith(`${baseOf(outer)}>`);
    callbacks.set(fn.id, around(fn.file, fn.line, fn.column).filter(holds));
  }

  const byName = listBy(functions, (fn) => baseOf(fn).split(".").at(-1)!);
  const seen = new Set(callbacks.keys());
  for (const { file, text } of sources.filter((source) => byFile.has(source.file))) {
    for (const [index, line] of splitLines(text).entries()) {
      for (const { 1: name, index: column } of line.matchAll(GIVEN_BY_NAME)) {
        const named = byName.get(name) ?? [];
        const [fn, other] = named.length > 1 ? named.filter((each) => each.file === file) : named;
        if (!fn || other) continue;
        if (seen.has(fn.id)) callbacks.delete(fn.id);
        else callbacks.set(fn.id, around(file, index + 1, column));
        seen.add(fn.id);
      }
    }
  }
  return callbacks;
}
