// Where each function ends up in the emitted text, so that the runtime needn't ask each at its first call.
import type { Function as FunctionNode, Node } from "@babel/types";

/** Text that was added at an offset of the original. A removal has a negative length, at its end. */
export interface Insertion {
  offset: number;
  length: number;
}

export const LINE_BREAK = /\r\n?|[\n\u2028\u2029]/g;

/** As in `PlacesRecord`: for each function, its id and the range in which V8 may place it. */
export function rangesOf(code: string, functions: FunctionNode[], insertions: Insertion[]): number[] {
  const sorted = insertions.toSorted((a, b) => a.offset - b.offset);
  const sums = [0];
  for (const { length } of sorted) sums.push(sums.at(-1)! + length);
  function addedUpTo(offset: number): number {
    let [low, high] = [0, sorted.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (sorted[middle].offset <= offset) low = middle + 1;
      else high = middle;
    }
    return sums[low];
  }
  function positionOf({ start, loc }: Node, back: number): [line: number, column: number] {
    const { line, column } = loc!.start;
    return [line - 1, column - back + addedUpTo(start! - back) - addedUpTo(start! - column - 1)];
  }
  return functions.flatMap((node, id) => {
    const [line, column] = positionOf(node, 0);
    // V8 may or may not be given a byte order mark.
    const from = [line, line === 0 && code.startsWith("\ufeff") ? column - 1 : column];
    return [id, ...from, ...(node.params.length > 0 ? positionOf(node.params[0], 0) : positionOf(node.body, 1))];
  });
}

/** As in `ScriptNote`: for each insertion, its line, the emitted column after it, and the original column there. */
export function shiftsOf(code: string, insertions: Insertion[]): number[] {
  const shifts: number[] = [];
  const breaks = code.matchAll(LINE_BREAK);
  let [line, lineStart, added] = [0, 0, 0];
  let next = breaks.next().value;
  for (const { offset, length } of insertions.toSorted((a, b) => a.offset - b.offset)) {
    if (length === 0) continue;
    for (; next && next.index < offset; next = breaks.next().value) {
      [line, lineStart, added] = [line + 1, next.index + next[0].length, 0];
    }
    added += length;
    shifts.push(line, offset - lineStart + added, offset - lineStart);
  }
  return shifts;
}
