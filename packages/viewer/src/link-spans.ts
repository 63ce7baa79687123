// A promise's callback runs on an empty stack, so no probe knows which async call led to the calls that it makes. Only
// promise hooks would, and every promise would pay for those. So this goes by where the callback is written, and by the times.
import { type FunctionProfile, SLICE_SAMPLED, type Slices, type Timeline } from "@tickflame/profile";
import { type PageSpans, SPAN_FOLLOWS, SPAN_OPEN } from "./page-data.ts";
import { calledAs, type PromiseCallbacks } from "./promise-callbacks.ts";

/** A callback runs a few microtasks after its promise has settled. */
const PROMPT_US = 1000;
const MOST_DELAY_US = 100_000;
const MOST_COMPARED = 100;
const NONE = -1;
/** In place of a name, for the calls that a callback made. */
const FROM_CALLBACK = "";

function joinOpenCalls({ spans, openCalls }: Timeline): PageSpans {
  const length = spans.length + openCalls.length;
  function join<Column extends Int32Array | Float64Array>(name: keyof (typeof openCalls)[number], all: Column): Column {
    all.set(spans[name]);
    openCalls.forEach((call, index) => (all[spans.length + index] = call[name]));
    return all;
  }
  return {
    length,
    functionId: join("functionId", new Int32Array(length)),
    startUs: join("startUs", new Float64Array(length)),
    endUs: join("endUs", new Float64Array(length)),
    runningUs: join("runningUs", new Float64Array(length)),
    id: join("id", new Float64Array(length)),
    parentFunctionId: join("parentFunctionId", new Int32Array(length)),
    parentId: join("parentId", new Float64Array(length)),
    flags: new Uint8Array(length).fill(SPAN_OPEN, spans.length),
  };
}

interface CallbackRun {
  functionId: number;
  endUs: number;
  /** Its start, less the time before it in which no probe ran. A busy machine can put the thread aside just there. */
  dueUs: number;
  /** The id of a span or 0, once that is known. */
  parent?: number;
}

/** Gives the run of a callback that holds a time. Times must not decrease. */
function callbackFinder(slices: Slices, callbacks: PromiseCallbacks): (us: number) => CallbackRun | undefined {
  const { length, functionId, startUs, endUs, flags } = slices;
  let [next, busyUntilUs] = [0, -Infinity];
  let last: CallbackRun | undefined;
  return (us) => {
    for (; next < length && startUs[next] <= us; next++) {
      if (flags[next] & SLICE_SAMPLED || startUs[next] < busyUntilUs) continue;
      const dueUs = Math.max(busyUntilUs, startUs[next] - MOST_DELAY_US);
      if (callbacks.has(functionId[next])) last = { functionId: functionId[next], endUs: endUs[next], dueUs };
      busyUntilUs = endUs[next];
    }
    return last && us < last.endUs ? last : undefined;
  };
}

/** The calls of one function so far. With one call in a set, the sum of their rows is its row. */
interface Calls {
  begun: number;
  open: number;
  sumOfOpen: number;
  last: number;
}

function linkCallbacks(spans: PageSpans, slices: Slices, callbacks: PromiseCallbacks, names: string[]): void {
  const { length, functionId, startUs, endUs, parentFunctionId, parentId, id, flags } = spans;
  const rows = Array.from({ length }, (_, row) => row);
  const byEnd = rows.toSorted((a, b) => endUs[a] - endUs[b]);
  const runAt = callbackFinder(slices, callbacks);
  const calls = new Map<number, Calls>();
  /** By span that a callback made: the function in whose text that is. */
  const holderOf = new Map<number, number>();
  /** By the function that made them and by name: the calls that have ended, and that no callback has been put down to. */
  const unclaimed = new Map<string, { rows: number[]; next: number }>();

  function end(row: number): void {
    const known = calls.get(functionId[row])!;
    known.open--;
    known.sumOfOpen -= row;
    const key = holderOf.has(row)
      ? `${holderOf.get(row)} ${FROM_CALLBACK}`
      : `${parentFunctionId[row]} ${names[functionId[row]]}`;
    if (!unclaimed.get(key)?.rows.push(row)) unclaimed.set(key, { rows: [row], next: 0 });
  }

  /** The id of a span, or 0. A busy program ends many calls in any moment, so only those of the chain count. */
  function findParent(callback: number, sinceUs: number): number {
    const { holders, chain } = callbacks.get(callback)!;
    const settlers = chain ? [chain.head, ...(chain.hasEarlier ? [FROM_CALLBACK] : [])] : [];
    const lists = settlers.flatMap((name) => unclaimed.get(`${holders[0]?.id ?? NONE} ${name}`) ?? []);
    for (const list of lists) while (endUs[list.rows[list.next]] < sinceUs - PROMPT_US) list.next++;
    const settled = lists.flatMap((list) => list.rows.slice(list.next, list.next + MOST_COMPARED));
    if (settled.length > 0) {
      // Callbacks run in the order that their promises settled.
      const first = settled.reduce((a, b) => (endUs[b] < endUs[a] ? b : a));
      lists.find((list) => list.rows[list.next] === first)!.next++;
      const parents = new Set(settled.map((row) => parentId[row] || (holderOf.has(row) && holders[0] ? 0 : id[row])));
      if (parents.size === 1 && !parents.has(0)) return [...parents][0];
    }
    const holder = calls.get(holders.find(({ kind }) => kind === "async")?.id ?? NONE);
    if (holder?.begun === 1) return id[holder.last];
    return holder?.open === 1 && chain?.isAwaited && holders[0].kind === "async" ? id[holder.sumOfOpen] : 0;
  }

  let nextEnd = 0;
  // Ids are given out as calls begin, which tells apart those of one tick.
  for (const row of rows.sort((a, b) => id[a] - id[b])) {
    for (; id[byEnd[nextEnd]] < id[row] && endUs[byEnd[nextEnd]] <= startUs[row]; nextEnd++) end(byEnd[nextEnd]);
    const run = runAt(startUs[row]);
    const callback = run?.functionId ?? (parentFunctionId[row] < 0 ? functionId[row] : parentFunctionId[row]);
    if (parentId[row] === 0 && callbacks.has(callback)) {
      parentId[row] = run?.parent ?? findParent(callback, run?.dueUs ?? startUs[row]);
      if (run) run.parent = parentId[row];
      if (parentId[row] !== 0) flags[row] |= SPAN_FOLLOWS;
      holderOf.set(row, callbacks.get(callback)!.holders[0]?.id ?? NONE);
    }
    const { begun = 0, open = 0, sumOfOpen = 0 } = calls.get(functionId[row]) ?? {};
    calls.set(functionId[row], { begun: begun + 1, open: open + 1, sumOfOpen: sumOfOpen + row, last: row });
  }
}

/** A thread's async calls, ended or not, each with the call that led to it where that can be told. */
export function linkSpans(timeline: Timeline, functions: FunctionProfile[], callbacks: PromiseCallbacks): PageSpans {
  const spans = joinOpenCalls(timeline);
  if (callbacks.size > 0) linkCallbacks(spans, timeline.slices, callbacks, functions.map(calledAs));
  return spans;
}
