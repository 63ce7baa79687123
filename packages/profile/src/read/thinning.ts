// Chooses the thresholds that keep a run's timeline under a million trace events, past which viewers struggle.
import { COLLECTION, COPY, EVENT, SLICE, SPAN } from "../journal/events.ts";
import { forEachEvent, type Journal } from "./read-journal.ts";

/** The rest of the million is for marks, names and open calls. */
const MAX_TRACE_EVENTS = 930_000;
/** The model holds these as objects. */
const MAX_RARE_EVENTS = 150_000;
const KINDS = [SLICE, SPAN, COPY, COLLECTION];
/** A span is two trace events. */
const WEIGHTS = [1, 2, 1, 1];
const GRADES = 1024;

const asFloat = new Float32Array(1);
const asBits = new Int32Array(asFloat.buffer);

/** Sorts a duration into one of four grades for each doubling. */
export function gradeOf(us: number): number {
  asFloat[0] = us;
  return (asBits[0] >>> 21) & (GRADES - 1);
}

export function leastUsOf(grade: number): number {
  asBits[0] = grade << 21;
  return asFloat[0];
}

export interface ThinningPlan {
  /** By kind of event: the least grade that is kept. */
  leastGrades: number[];
  /** How many events of a kind a journal keeps. */
  kept(journal: Journal, kind: number): number;
}

/** `reserved` is how many events are to come from elsewhere. */
export function planThinning(journals: Journal[], reserved: number): ThinningPlan {
  const all = new Float64Array(KINDS.length * GRADES);
  const tallies = new Map<Journal, Int32Array>();
  for (const journal of journals) {
    const tally = new Int32Array(all.length);
    forEachEvent(journal, (numbers, at, kind) => {
      const index = kind * GRADES + gradeOf(numbers[at + EVENT.endUs] - numbers[at + EVENT.startUs]);
      tally[index]++;
      all[index]++;
    });
    tallies.set(journal, tally);
  }
  const leastGrades = [0, 0, 0, 0];
  function kept(tally: Int32Array | Float64Array, kind: number): number {
    let count = 0;
    for (let grade = leastGrades[kind]; grade < GRADES; grade++) count += tally[kind * GRADES + grade];
    return count;
  }
  const events = KINDS.map((kind) => kept(all, kind) * WEIGHTS[kind]);
  function raise(kind: number): void {
    events[kind] -= all[kind * GRADES + leastGrades[kind]++] * WEIGHTS[kind];
  }
  for (const kind of [COPY, COLLECTION]) while (events[kind] > MAX_RARE_EVENTS) raise(kind);
  while (events.reduce((sum, count) => sum + count) > MAX_TRACE_EVENTS - reserved) {
    raise(events[SLICE] >= events[SPAN] ? SLICE : SPAN);
  }
  return { leastGrades, kept: (journal, kind) => kept(tallies.get(journal) as Int32Array, kind) };
}
