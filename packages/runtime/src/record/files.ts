// Gives each instrumented file its range of ids and its probes.
import { FUNCTION_LIMIT, PATH_ROWS } from "@tickflame/profile/journal";
import { clockFor, probesEveryFunction, type RecordingSettings } from "@tickflame/profile/model";
import * as at from "../memory.ts";
import type { Probes, Register1 } from "../probes.ts";
import { recordAllocation } from "./allocations.ts";
import { enterAsync, unrecordedFrame } from "./async-calls.ts";
import { enter, exit, hideSlowPath, makeCounter } from "./calls.ts";
import { initializeChains } from "./chains.ts";
import { clock, readUs } from "./clock.ts";
import { floats, paths, platform, stack, words } from "./state.ts";
import { makeBriefProbe } from "./brief.ts";
import { rehearseTicks } from "./rehearsal.ts";
import { ASYNC, enterSuspending } from "./waiting-calls.ts";

/** Until the helper has calibrated them: what a call's probes cost on a machine of about 2.5 GHz. */
const DEFAULT_EXACT_US = 0.13;
const DEFAULT_TICK_US = 0.01;
const DEFAULT_COUNT_US = 0.0015;

const registered: Record<string, Probes | undefined> = Object.create(null);

const unrecordedProbes: Probes = {
  e: () => 0,
  b: () => 0,
  x() {},
  c() {},
  a: () => unrecordedFrame,
  n: (object) => object,
};

const NO_SITE = -1;

function makeProbes(firstFunction: number, functionCount: number, firstSite: number): Probes {
  let brief: Probes["b"] | undefined;
  return {
    e: (id) => enter(firstFunction + id),
    get b() {
      return (brief ??= makeBriefProbe(firstFunction, functionCount));
    },
    x: exit,
    c: makeCounter(firstFunction, functionCount),
    a: ON_NODE
      ? (id, kind) => enterSuspending(firstFunction + id, firstSite, kind)
      : (id) => enterAsync(firstFunction + id, firstSite),
    n(object, site) {
      try {
        if (site !== NO_SITE) recordAllocation(object as object, firstSite + site);
      } catch {
        // The program's stack is about to overflow, after its constructor has succeeded.
      }
      return object;
    },
  };
}

/** Sets the memory up. Call it once, when the platform is filled in. */
export function initialize(): void {
  words[at.GATE] = at.RAISED;
  words[at.NODES] = 1;
  if (ON_NODE) initializeChains();
  stack[0] = paths[PATH_ROWS.at.parentNode] = paths[PATH_ROWS.at.functionId] = -1;
  floats[at.NOW] = floats[at.STARTED] = readUs();
  // Both start above any total that they can lead to, so that an open total is negative.
  floats[at.RUN] = floats[at.OVERHEAD] = 1;
  floats[at.EXACT_COST] = DEFAULT_EXACT_US;
  floats[at.TICK_COST] = DEFAULT_TICK_US;
  floats[at.COUNT_COST] = DEFAULT_COUNT_US;
}

/**
 * Makes one call of each kind, under ids that no file gets and readers ignore. V8 compiles a function at its first
 * call, which would be charged to the program, and needs more stack than an exit near an overflow has.
 */
export function compileProbes(): void {
  hideSlowPath();
  const frame = enterAsync(at.MAX_FUNCTIONS - 1, at.MAX_SITES - 1);
  exit(enter(at.MAX_FUNCTIONS - 1));
  frame.r(frame.s(0, 0));
  frame.x();
  makeProbes(0, 0, 0).n(frame, NO_SITE);
  if (!ON_NODE) return;
  rehearseTicks(at.MAX_FUNCTIONS - 1, at.MAX_SITES - 1);
  const call = enterSuspending(at.MAX_FUNCTIONS - 1, at.MAX_SITES - 1, ASYNC);
  call.r(call.s(0, 0));
  call.r({}, 0);
  call.x();
}

export function chooseClock(settings: RecordingSettings): void {
  clock.policy = clockFor(settings).ticks;
  clock.thinsWhenHot = clock.policy !== "never" && probesEveryFunction(settings);
}

export function findProbes(key: string): Probes | undefined {
  return registered[key];
}

/** `saveNames` gets the file's first function id and first site id, and must store its table under them. */
export function addFile(
  key: string,
  file: Parameters<Register1>,
  saveNames: (firstFunction: number, firstSite: number) => void,
): Probes {
  const { 1: functionCount, 2: siteCount } = file;
  const firstFunction = words[at.FUNCTIONS];
  const firstSite = words[at.SITES];
  if (firstFunction + functionCount >= at.MAX_FUNCTIONS || firstSite + siteCount >= at.MAX_SITES) {
    words[at.LIMITS] |= FUNCTION_LIMIT;
    return unrecordedProbes;
  }
  const probes = makeProbes(firstFunction, functionCount, firstSite);
  words[at.FUNCTIONS] += functionCount;
  words[at.SITES] += siteCount;
  saveNames(firstFunction, firstSite);
  return (registered[key] = ON_NODE ? platform.adoptFile(probes, firstFunction, firstSite, file) : probes);
}
