// Plays the samples of V8's profiler through the recorder, as if probes had made those stacks and met those ticks.
import * as at from "../memory.ts";
import { pop } from "./calls.ts";
import { chargeUntil, clock } from "./clock.ts";
import { setFloor } from "./events.ts";
import { floats, stack, words } from "./state.ts";

export interface Sample {
  /** Function ids, outermost first. Undefined for time that is left out of the totals. */
  ids: number[] | undefined;
  /** It stands for the time since the sample before. */
  endUs: number;
}

/** A slice of one sample says nothing about how long a call took. */
const FLOOR_US = 1500;

function moveTo(ids: number[]): void {
  let kept = 0;
  while (kept < words[at.DEPTH] && kept < ids.length && stack[kept + 1] === ids[kept]) kept++;
  while (words[at.DEPTH] > kept) pop(0);
  for (; kept < ids.length; kept++) stack[kept + 1] = ids[kept];
  words[at.DEPTH] = ids.length;
}

/** Call it inside `untimed`. */
export function replay(startUs: number, samples: Sample[]): void {
  const nowUs = floats[at.NOW];
  setFloor(FLOOR_US);
  floats[at.NOW] = startUs;
  clock.ticking = true;
  try {
    for (let index = 0; index < samples.length; index++) {
      const { ids, endUs } = samples[index];
      if (ids) moveTo(ids);
      words[at.UNTIMED] = ids ? 0 : 1;
      chargeUntil(endUs, 0);
      words[at.UNTIMED] = 1;
    }
    moveTo([]);
  } finally {
    clock.ticking = false;
    if (nowUs > floats[at.NOW]) floats[at.NOW] = nowUs;
  }
}
