// The ring of events on their way to the journal, and the thresholds that keep the journal bounded.
import { COLLECTION, EVENT, EVENT_LENGTHS, packTag, SLICE, SPAN } from "@tickflame/profile/journal";
import { RING, RING_READ, RING_WRITE, THINNED, THRESHOLDS } from "../memory.ts";
import { floats, platform, ring, words } from "./state.ts";

/** Events are all kept up to here. After that, a kind's threshold quadruples at every `THINNING_STEP` more of it. */
const UNTHINNED_EVENTS = 1_000_000;
const THINNING_STEP = 50_000;
/** The journal's events never take more than this. */
const MAX_EVENT_BYTES = 128 * 2 ** 20;
export const NEVER_US = 1e15;
const LONGEST_EVENT = 16;

const { store } = Atomics;

/** By kind: a shorter event isn't recorded. */
export const thresholdsUs = new Float64Array(4);
const thinnedToUs = new Float64Array(4);
const sinceThinning = new Int32Array(4);
let floorUs = 0;
let eventCount = 0;
let eventBytes = 0;

function applyThresholds(): void {
  for (let kind = 0; kind < 4; kind++) {
    const hasFloor = (kind === SLICE || kind === SPAN) && floorUs > thinnedToUs[kind];
    thresholdsUs[kind] = hasFloor ? floorUs : thinnedToUs[kind];
    if (thresholdsUs[kind] > floats[THRESHOLDS + kind]) floats[THRESHOLDS + kind] = thresholdsUs[kind];
  }
}

/** Leaves out slices and spans shorter than this, from now on. */
export function setFloor(us: number): void {
  floorUs = us;
  applyThresholds();
}

function thin(kind: number): void {
  sinceThinning[kind] = 0;
  thinnedToUs[kind] = eventBytes > MAX_EVENT_BYTES - 2 ** 24 ? NEVER_US : thresholdsUs[kind] * 4 || 1;
  words[THINNED] = 1;
  applyThresholds();
}

/** Starts an event. Its own fields follow through `setField`, and `endEvent` makes it visible. */
export function beginEvent(kind: number, flags: number, depth: number, id: number, start: number, end: number): void {
  setField(EVENT.tag, packTag(kind, flags, depth, id));
  setField(EVENT.startUs, start);
  setField(EVENT.endUs, end);
}

export function setField(field: number, value: number): void {
  ring[(words[RING_WRITE] + field) & (RING - 1)] = value;
}

/** The first half of `endEvent`. If it throws, the event isn't there. */
export function commitEvent(kind: number): void {
  // The ring can only be this full if draining it failed, near a stack overflow. Then the event is dropped.
  const cursor = words[RING_WRITE] + EVENT_LENGTHS[kind];
  if (cursor - words[RING_READ] >= RING - LONGEST_EVENT) return;
  store(words, RING_WRITE, cursor);
  eventBytes += 8 * EVENT_LENGTHS[kind];
  if (++eventCount > UNTHINNED_EVENTS) sinceThinning[kind]++;
}

/** The second half. */
export function tendRing(kind: number): void {
  if (sinceThinning[kind] >= THINNING_STEP) thin(kind);
  if (words[RING_WRITE] - words[RING_READ] > RING / 2) platform.drain();
}

export function endEvent(kind: number): void {
  commitEvent(kind);
  tendRing(kind);
}

/** `kind` indexes `COLLECTION_KINDS`. */
export function recordCollection(kind: number, startUs: number, endUs: number): void {
  if (endUs - startUs < thresholdsUs[COLLECTION]) return;
  beginEvent(COLLECTION, kind, 0, 0, startUs, endUs);
  endEvent(COLLECTION);
}
