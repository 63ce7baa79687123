import { heapShortage } from "@tickflame/run";
import { HeapError, SourceError } from "./source-error.ts";

const MB = 2 ** 20;
const MAX_SOURCE_MB = 64;
/** What the tree, the plan and the output take for a word, a string or an operator, and more for a function. */
const HEAP_BYTES_PER_TOKEN = 400;
const HEAP_BYTES_PER_FUNCTION = 1500;
const HEAP_BYTES_PER_CHARACTER = 8;
/** For a map's JSON, its decoded segments, and those of the map that is made from it. */
const HEAP_BYTES_PER_MAP_CHARACTER = 20;
const MAX_NESTED_ASSERTIONS = 12;

function count(code: string, pattern: RegExp): number {
  let found = 0;
  while (pattern.test(code)) found++;
  return found;
}

const sizeOf = ({ length }: string): string =>
  length < MB ? `${Math.ceil(length / 1024)} kB` : `${Math.ceil(length / MB)} MB`;

/** Running out of heap would end the process, which under a loader is the user's program. */
export function checkSize(code: string, file: string): void {
  if (code.length > MAX_SOURCE_MB * MB) {
    const reason = `${sizeOf(code)} of source is over the limit of ${MAX_SOURCE_MB} MB. Split the file, or exclude it.`;
    throw new SourceError(file, reason);
  }
  // No code is denser than this, and most files need no counting.
  if (!heapShortage(code.length * (HEAP_BYTES_PER_TOKEN + HEAP_BYTES_PER_FUNCTION / 2))) return;
  const shortage = heapShortage(
    count(code, /[\w$]+|"[^"\n]*"|'[^'\n]*'|\/\/.*|\/\*[^]*?(?:\*\/|$)|[-+*/%&|^!~<>=?]+|[([{;`]/g) *
      HEAP_BYTES_PER_TOKEN +
      count(code, /=>|\)\s*\{/g) * HEAP_BYTES_PER_FUNCTION +
      code.length * HEAP_BYTES_PER_CHARACTER,
  );
  if (shortage) throw new HeapError(file, `${sizeOf(code)} of source ${shortage}`);
}

export function checkMapSize(length: number, file: string): void {
  const shortage = heapShortage(length * HEAP_BYTES_PER_MAP_CHARACTER);
  if (shortage) throw new HeapError(file, `Its source map ${shortage}`);
}

export function tooDeep(file: string): SourceError {
  return new SourceError(file, "The code is nested too deeply to parse. Flatten it, or exclude the file.");
}

/** The parser reads each `<T>(...)` twice, first as an arrow's parameters, so each level doubles its time. */
export function checkAssertions(code: string, file: string): void {
  const token = /"[^"\n]*"|'[^'\n]*'|\/\/.*|(?<![\w$])<[^<>()]*>\s*\(|[()]/g;
  const open: boolean[] = [];
  let depth = 0;
  for (let match = token.exec(code); match; match = token.exec(code)) {
    const [first] = match[0];
    if (first === "(" || first === "<") open.push(first === "<");
    if (first === "<" && ++depth > MAX_NESTED_ASSERTIONS) throw tooDeep(file);
    if (first === ")" && open.pop()) depth--;
  }
}
