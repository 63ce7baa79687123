import { SourceError } from "./source-error.ts";

const MB = 2 ** 20;
const MAX_SOURCE_MB = 64;
/** Below this no source comes near the size of a heap. */
const SMALL_SOURCE_CHARACTERS = MB;
/** What the tree and the plan take for a word, a string or an operator. */
const HEAP_BYTES_PER_TOKEN = 400;
const MAX_NESTED_ASSERTIONS = 12;

function countTokens(code: string): number {
  const token = /[\w$]+|"[^"\n]*"|'[^'\n]*'|\/\/.*|\/\*[^]*?(?:\*\/|$)|[-+*/%&|^!~<>=?]+|[([{;`]/g;
  let count = 0;
  while (token.test(code)) count++;
  return count;
}

/** Running out of heap would end the process, which under a loader is the user's program. */
export function checkSize(code: string, file: string): void {
  if (code.length <= SMALL_SOURCE_CHARACTERS) return;
  const size = `${Math.ceil(code.length / MB)} MB of source`;
  if (code.length > MAX_SOURCE_MB * MB) {
    throw new SourceError(file, `${size} is over the limit of ${MAX_SOURCE_MB} MB. Split the file, or exclude it.`);
  }
  const heapBytes = process.getBuiltinModule("node:v8").getHeapStatistics().heap_size_limit;
  if (code.length * HEAP_BYTES_PER_TOKEN < heapBytes) return;
  const neededBytes = countTokens(code) * HEAP_BYTES_PER_TOKEN;
  if (neededBytes < heapBytes) return;
  const flag = `--max-old-space-size=${Math.ceil((1.5 * neededBytes) / MB)}`;
  throw new SourceError(
    file,
    `${size} needs more memory than Node allows. Set NODE_OPTIONS=${flag}, or exclude the file.`,
  );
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
