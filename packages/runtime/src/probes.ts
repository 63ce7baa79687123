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
  /** Enters an async function, with a `kind` of 1, an async generator, with 2, or a generator. Early builds give none. */
  a(id: number, kind?: number): Frame;
  /** Records the result of a `new` expression, and returns it. */
  n<T>(object: T, site: number): T;
  /** The frame for a module's top-level awaits. A runtime may lack it. */
  t?: (() => Frame) | undefined;
  /** Sees what a plain function returns at a site, and returns it. A runtime may lack it. */
  w?: (<T>(value: T, site: number, id: number) => T) | undefined;
  /** Counts a `yield` of a generator that has no frame. A runtime may lack it. */
  y?: ((id: number) => void) | undefined;
}

/** One call of an async function or a generator. All three are synchronous and idempotent. A runtime may ignore optional arguments. */
export interface Frame {
  /** Suspends at a site, and returns `value`. `yields` is 1 at an async generator's `yield`. */
  s<T>(value: T, site: number, yields?: number): T;
  /**
   * Resumes, and returns `value`. With a `site`, `value` is what an async function returns there, and a promise may be
   * replaced by a thenable that does the same, unless `keep` is 1. A `site` of -1 only forgets an earlier `return`.
   */
  r<T>(value?: T, site?: number, keep?: number): T | undefined;
  /** Exits, whether running or suspended. */
  x(): void;
}
