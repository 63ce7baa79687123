// Which function of one run is which of another. Repeats of a name are numbered in source order, so moving a route
// renames it and all that it holds. Labels say which is which.
import { isNarrowed } from "./comparable.ts";
import type { FunctionLocation, FunctionProfile, Profile } from "./model/profile.ts";

/** A function that ran, or one that was only instrumented. */
export type Instrumented = FunctionProfile | FunctionLocation;
export type Match = [before: Instrumented | undefined, after: Instrumented | undefined];

interface Entry {
  fn: Instrumented;
  /** Its name without the number of a repeat. */
  base: string;
  label: string | null;
  /** The labelled functions that hold it, the outermost first, and then itself if it has a label. */
  scope: Entry[];
  isOnlyOfName: boolean;
}

type Sides = [before: Entry[], after: Entry[]];

const callsOf = ({ fn }: Entry): number => ("calls" in fn ? fn.calls : 0);
const nearestLabel = ({ scope }: Entry): string | null => scope.at(-1)?.label ?? null;

/** Ends have no column, so on a function's last line only a name tells what is inside it. */
function holds(outer: Entry, inner: Entry): boolean {
  const { endLine } = outer.fn;
  return inner.fn.line < endLine || (inner.fn.line === endLine && inner.base.startsWith(`${outer.base}>`));
}

function groupBy<Item>(items: Item[], keyOf: (item: Item) => string | undefined): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (key !== undefined && !groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** Of one file, in source order. */
function entriesOf(functions: Instrumented[]): Entry[] {
  const baseOf = ({ name }: Instrumented): string => name.replace(/~\d+$/, "");
  const namesakes = groupBy(functions, baseOf);
  let open: Entry[] = [];
  return functions
    .toSorted((a, b) => a.line - b.line || a.column - b.column)
    .map((fn) => {
      const base = baseOf(fn);
      const isOnlyOfName = fn.name === base && namesakes.get(base)!.length === 1;
      const entry: Entry = { fn, base, label: fn.label ?? null, scope: [], isOnlyOfName };
      open = open.filter((outer) => holds(outer, entry));
      if (entry.label !== null) open = [...open, entry];
      entry.scope = open;
      return entry;
    });
}

/** Functions that nothing tells apart go by their order, unless their counts show that they only changed places. */
function pairAlike([before, after]: Sides): [Entry, Entry][] {
  const [shorter, longer] = before.length <= after.length ? [before, after] : [after, before];
  const byCalls = groupBy(longer, (entry) => String(callsOf(entry)));
  const alike = shorter.map((entry) => byCalls.get(String(callsOf(entry)))?.shift());
  const partners = before[0].scope.length > 0 && !alike.includes(undefined) ? alike : longer;
  return shorter.map((entry, index) => (shorter === before ? [entry, partners[index]!] : [partners[index]!, entry]));
}

function matchFile(sides: Sides, isPartial: boolean): Match[] {
  const matches: Match[] = [];
  const left = new Set(sides.flat());
  function match(keyOf: (entry: Entry) => unknown[] | false, pair: (groups: Sides) => [Entry, Entry][]): void {
    const textOf = (entry: Entry): string | undefined => {
      const key = left.has(entry) && keyOf(entry);
      return key ? JSON.stringify(key) : undefined;
    };
    const [before, after] = sides.map((entries) => groupBy(entries, textOf));
    for (const [key, group] of before) {
      for (const [one, other] of after.has(key) ? pair([group, after.get(key)!]) : []) {
        matches.push([one.fn, other.fn]);
        left.delete(one);
        left.delete(other);
      }
    }
  }
  const ifAlone = ([before, after]: Sides): [Entry, Entry][] =>
    before.length === 1 && after.length === 1 ? [[before[0], after[0]]] : [];
  const unlessLabelsDiffer = (groups: Sides): [Entry, Entry][] =>
    ifAlone(groups).filter((pair) => new Set(pair.map(nearestLabel).filter((label) => label !== null)).size < 2);
  const byName = ({ fn }: Entry): string[] => [fn.name];

  if (sides.every((entries) => entries.some(({ label }) => label !== null))) {
    // A narrowed run has only some of a file's functions, so their order says less than their names.
    if (isPartial) match(byName, unlessLabelsDiffer);
    match(
      ({ base, scope }) => (!isPartial || scope.length > 0) && [base, scope.map((outer) => [outer.base, outer.label])],
      pairAlike,
    );
    // What holds it has changed, as for a test in a renamed suite.
    match(({ base, label }) => label !== null && [base, label], ifAlone);
    match(({ base, isOnlyOfName }) => isOnlyOfName && !base.includes(">") && [base], ifAlone);
  }
  match(byName, unlessLabelsDiffer);
  for (const entry of sides[0]) if (left.has(entry)) matches.push([entry.fn, undefined]);
  for (const entry of sides[1]) if (left.has(entry)) matches.push([undefined, entry.fn]);
  return matches;
}

/** Each instrumented function of either run is in one match. */
export function matchFunctions(before: Profile, after: Profile): Match[] {
  const files = [before, after].map(({ functions, idleFunctions }) =>
    groupBy<Instrumented>([...functions, ...idleFunctions], ({ file }) => file),
  );
  const isPartial = isNarrowed(before) || isNarrowed(after);
  return [...new Set(files.flatMap((byFile) => [...byFile.keys()]))].flatMap((file) =>
    matchFile([entriesOf(files[0].get(file) ?? []), entriesOf(files[1].get(file) ?? [])], isPartial),
  );
}
