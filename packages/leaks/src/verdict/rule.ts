// The default rule. Successive counts aren't independent, as a t-test assumes, so a queue that wanders upwards passes
// one. What tells a leak is its objects' ages: some from nearly every interval are still there, and the old don't die.
import type { Tally } from "../heap/history.ts";
import { isConstant, trendOf } from "./t-test.ts";

/** The snapshots that are judged. Any before `first` were warm-up, and only serve to date objects. */
export interface Window {
  first: number;
  last: number;
}

/** A series may fall by this share of what it rose, and still count as rising. */
const TOLERATED_FALL = 0.1;
/** A pause at the end means that growth has stopped, if the growth before it makes such a pause less likely than this. */
const UNLIKELY_PAUSE = 0.005;

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function indexesOf({ first, last }: Window): number[] {
  return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
}

function stepsOf(series: number[]): number[] {
  return series.slice(1).map((value, index) => value - series[index]);
}

function quarterOf(length: number): number {
  return Math.max(2, Math.floor(length / 4));
}

/** Whether something was gained in at least half the intervals, the last quarter included, and hasn't stopped. */
function goesOn(gains: number[], intervals: number = gains.length): boolean {
  const gained = gains.map((gain) => gain > 0);
  const times = gained.filter(Boolean).length;
  const pause = gained.length - 1 - gained.lastIndexOf(true);
  const span = gained.length - pause - gained.indexOf(true);
  const chanceOfPause = (1 - (times + 1) / (span + 2)) ** pause;
  return times >= intervals / 2 && pause < quarterOf(gains.length) && chanceOfPause >= UNLIKELY_PAUSE;
}

/** @param intervals How many there were in all, if the series covers only the later ones. */
export function keepsRising(series: number[], intervals?: number): boolean {
  const steps = stepsOf(series);
  const fall = -sum(steps.filter((step) => step < 0));
  return goesOn(steps, intervals) && fall <= TOLERATED_FALL * sum(steps.filter((step) => step > 0));
}

/** The instances of one group or of a whole class, over time. */
export class Population {
  readonly counts: number[];
  readonly bytes: number[];
  readonly #groups: Tally[][];
  readonly #window: Window;
  /** An object that has lived through this many intervals is no longer work in progress. */
  readonly #oldAge: number;

  constructor(groups: Tally[][], window: Window) {
    this.#groups = groups;
    this.#window = window;
    this.counts = indexesOf(window).map((index) => this.#total(index, ({ count }) => count));
    this.bytes = indexesOf(window).map((index) => this.#total(index, ({ bytes }) => bytes));
    this.#oldAge = quarterOf(this.counts.length);
  }

  #total(index: number, read: (tally: Tally) => number): number {
    let total = 0;
    for (const tallies of this.#groups) if (tallies[index]) total += read(tallies[index]);
    return total;
  }

  /** How many objects from each interval are alive at the end. The final interval's have had no time to die. */
  survivors(): number[] {
    const { first, last } = this.#window;
    return indexesOf({ first: first + 1, last: last - 1 }).map((birth) =>
      this.#total(last, ({ byAge }) => byAge.get(last - birth) ?? 0),
    );
  }

  /** For each snapshot that can tell: how many objects are old, and how many of them have only just become so. */
  #old(): { counts: number[]; entrants: number[] } {
    const indexes = indexesOf({ first: Math.max(this.#window.first, this.#oldAge), last: this.#window.last });
    const countWhere = (test: (age: number) => boolean): number[] =>
      indexes.map((index) => this.#total(index, ({ byAge }) => sum([...byAge].map(([age, n]) => (test(age) ? n : 0)))));
    return { counts: countWhere((age) => age >= this.#oldAge), entrants: countWhere((age) => age === this.#oldAge) };
  }

  leaks(): boolean {
    if (isConstant(this.counts) || !goesOn(this.survivors())) return false;
    const old = this.#old();
    // Short-lived instances can drown a slow leak in the counts, but not among the old.
    if (keepsRising(old.counts)) return true;
    // A full cache or a queue loses an old object for each one that it gains.
    const keepsMost = (steps: number): boolean => {
      const gained = sum(stepsOf(old.counts).slice(-steps));
      return gained > 0 && gained >= sum(old.entrants.slice(-steps)) * 0.6;
    };
    const steps = old.counts.length - 1;
    // A stack that has had a long run upwards keeps its old objects too, but has been about as high before.
    const { counts } = this;
    const isHigher =
      Math.min(...counts.slice(-quarterOf(counts.length))) > Math.max(...counts.slice(0, counts.length >> 1));
    return trendOf(counts) > 0 && isHigher && keepsMost(steps) && keepsMost(quarterOf(steps));
  }

  /** Of the survivors, the share that is growth. In a queue that leaks, the others only replace objects that died. */
  lastingShare(): number {
    const { first, last } = this.#window;
    const gainPerInterval = (leastAge: number): number => {
      const [from, to] = [first + leastAge, last].map((index) =>
        this.#total(index, ({ byAge }) => sum([...byAge].map(([age, n]) => (age >= leastAge ? n : 0)))),
      );
      return (to - from) / (last - first - leastAge);
    };
    const survivors = this.survivors();
    // Among the young, the coming and going can drown the gain.
    const gain = Math.max(0, gainPerInterval(1), gainPerInterval(this.#oldAge));
    return Math.min(1, (gain * survivors.length) / sum(survivors)) || 0;
  }

  shrinks(): boolean {
    return trendOf(this.counts) < 0 && sum(stepsOf(this.#old().counts)) < 0;
  }

  /** A value that is replaced by a larger one again and again, as by `[...list, n]` or `Buffer.concat`. */
  swells(): boolean {
    const growth = (this.bytes.at(-1) as number) / this.bytes[0];
    const countGrowth = (this.counts.at(-1) as number) / this.counts[0];
    // Among many objects a little drift is no more than keys that get a digit longer.
    const isFew = Math.max(...this.counts) <= 4;
    return keepsRising(this.bytes) && (isFew ? !(countGrowth > growth) : growth >= 1.5 * Math.max(1, countGrowth));
  }
}
