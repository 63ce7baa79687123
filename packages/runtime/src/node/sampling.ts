// A thread's use of the sample clock, from its first file to its last checkpoint.
import { messageOf } from "@tickflame/profile";
import { say } from "@tickflame/run";
import * as at from "../memory.ts";
import type { Sample } from "../record/replay.ts";
import { callsOf } from "../save/snapshot.ts";
import { FunctionPlaces, type Probe } from "./function-places.ts";
import { Sampler } from "./sampler.ts";

export interface Sampling {
  start(): void;
  locateCaller(id: number, probe: Probe): void;
  notePaused(): void;
  /** Moves the samples so far into the thread's memory. It does nothing on any other clock. */
  collect(isLast: boolean): void;
}

export interface Replayer {
  clock: { readonly paused: boolean };
  readUs(): number;
  replay(startUs: number, samples: Sample[]): void;
}

export function makeSampling(recorder: Replayer, memory: at.Memory): Sampling {
  const places = new FunctionPlaces();
  const { floats } = memory;
  let sampler: Sampler | undefined;

  function replayAll(running: Sampler, isLast: boolean): void {
    const { startUs, samples } = running.take();
    if (isLast) {
      running.close();
      sampler = undefined;
    } else {
      running.start();
    }
    recorder.replay(startUs, samples);
    floats[at.TICKS] += samples.length;
    floats[at.TICKED] += (samples.at(-1)?.endUs ?? startUs) - startUs;
  }

  return {
    start() {
      try {
        sampler = new Sampler(places, recorder.readUs);
        sampler.notePaused(recorder.clock.paused);
      } catch (error) {
        say(`--clock sample needs Node's inspector, so calls are only counted (${messageOf(error)})`);
      }
    },
    locateCaller: (id, probe) => places.locateCaller(id, probe),
    notePaused: () => sampler?.notePaused(recorder.clock.paused),
    collect(isLast) {
      try {
        if (sampler) replayAll(sampler, isLast);
        else if (floats[at.SAMPLED] === 0) return;
        floats[at.SAMPLED] = callsOf(memory) + 1;
      } catch (error) {
        sampler = undefined;
        floats[at.SAMPLED] = 0;
        say(`Node didn't hand over its samples, so calls are only counted (${messageOf(error)})`);
      }
    },
  };
}
