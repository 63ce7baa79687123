// The private contract between instrumented code and the runtime. Builds outlive releases, so version 1 never changes:
// a new shape gets a new `registerN`, and the old one keeps working.
import type { RecordingSettings } from "@tickflame/profile/model";

/**
 * Called by each instrumented file as it loads, or earlier if one of its hoisted functions runs first. Registering
 * the same `key` again returns probes for the same counters. It throws only if the stack is about to overflow.
 *
 * @param key A hash of the names table.
 * @param table A `NamesTable` as JSON, which the runtime stores without parsing.
 */
export type Register1 = (
  key: string,
  functionCount: number,
  siteCount: number,
  table: string,
  settings: RecordingSettings,
  places?: FilePlaces,
) => Probes;

/** Where a file's functions are in its own text, for a file that is expected to run as it was written. */
export interface FilePlaces {
  /** Where the file calls `register1`, from 0. */
  line: number;
  column: number;
  /** `PlacesRecord.ranges` as JSON. */
  ranges: string;
}

/** The members don't use `this`. Their names are short because frames' are repeated at every `await`. */
export interface Probes {
  /** Enters a synchronous function. Returns a token for `x`, or 0, in which case `x` need not be called. */
  e(id: number): number;
  /** `e` for a brief function, which the runtime may stop timing. */
  b(id: number): number;
  /** Exits a synchronous function. */
  x(token: number): void;
  /** Counts a call, in a `--count` build. */
  c(id: number): void;
  /** Enters an async function or a generator. */
  a(id: number): Frame;
  /** Records the result of a `new` expression, and returns it. */
  n<T>(object: T, site: number): T;
  /** The frame for a module's top-level awaits. A runtime may lack it. */
  t?: (() => Frame) | undefined;
}

/** One call of an async function or a generator. All three are synchronous and idempotent, and keep no value. */
export interface Frame {
  /** Suspends at a site, and returns `value`. */
  s<T>(value: T, site: number): T;
  /** Resumes, and returns `value`. */
  r<T>(value?: T): T | undefined;
  /** Exits, whether running or suspended. */
  x(): void;
}
