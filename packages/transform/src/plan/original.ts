import { HeapError, SourceError } from "../parse/source-error.ts";
import { type NamedFunction, nameFunctions } from "./name-functions.ts";
import { UniqueNames } from "./names.ts";

export interface Holder {
  holder: NamedFunction;
  /** An arrow's expression starts at a place that is both. */
  isHead: boolean;
  isBody: boolean;
}

/** One source of a map, with its functions if its text can be had. */
export class Original {
  readonly names = new UniqueNames();
  readonly functions: NamedFunction[] | undefined;
  readonly #claimed = new Set<NamedFunction>();
  readonly #lineStarts = [0];
  readonly #text: string = "";
  #words: Set<string> | undefined;

  constructor(filename: string, content: string | undefined) {
    if (typeof content !== "string") return;
    this.#text = content.replace(/^\ufeff/, "");
    try {
      this.functions = nameFunctions(this.#text, filename);
    } catch (error) {
      // Another language, such as a Vue component. Its functions are named from the compiled code.
      if (error instanceof SourceError && !(error instanceof HeapError)) return;
      throw error;
    }
    for (const { name } of this.functions) this.names.take(name);
    for (const match of this.#text.matchAll(/\r\n?|[\n\u2028\u2029]/g))
      this.#lineStarts.push(match.index + match[0].length);
  }

  /** The innermost function that holds a position. Compilers map a function to the `export` before it. */
  functionAt({ line, column }: { line: number; column: number }): Holder | undefined {
    const functions = this.functions ?? [];
    const prefix = /\s*(?:export\s+)?(?:default\s+)?/y;
    prefix.lastIndex = this.#lineStarts[line - 1] + column;
    if (!prefix.test(this.#text)) return undefined;
    const offset = prefix.lastIndex;
    let low = 0;
    for (let high = functions.length; low < high;) {
      const middle = (low + high) >> 1;
      if (functions[middle].start <= offset) low = middle + 1;
      else high = middle;
    }
    while (low > 0 && functions[low - 1].end <= offset) low--;
    const holder = functions[low - 1];
    return holder && { holder, isHead: offset <= holder.bodyStart, isBody: offset >= holder.bodyStart };
  }

  /** The first function on a line that nothing has claimed, for a map whose columns don't tell. */
  unclaimedOn(line: number): NamedFunction | undefined {
    return this.functions?.find((candidate) => candidate.line === line && !this.#claimed.has(candidate));
  }

  /** Whether it is a part of any function's name. */
  hasName(word: string): boolean {
    return (this.#words ??= new Set(this.functions?.flatMap(({ name }) => name.split(/[^\w$]+/)))).has(word);
  }

  claim(candidate: NamedFunction): boolean {
    return !this.#claimed.has(candidate) && Boolean(this.#claimed.add(candidate));
  }
}
