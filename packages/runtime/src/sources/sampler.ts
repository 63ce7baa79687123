// Runs V8's sampler beside the probes, and saves its samples a few times a second.
import { clearInterval, setInterval } from "node:timers";
import { SAMPLE_LIMIT, SAMPLER, type SamplerRecord, SAMPLES } from "@tickflame/profile/journal";
import { messageOf, type RecordingSettings } from "@tickflame/profile/model";
import { say } from "@tickflame/run";
import * as at from "../memory.ts";
import { Loads } from "./loads.ts";
import { Origins } from "./origins.ts";
import { Places } from "./places.ts";
import { SampleChecker } from "./sample-check.ts";
import { SampleEncoder } from "./sample-encoder.ts";
import { nameScripts } from "./scripts.ts";
import { BEAT_MS, Stalls } from "./stalls.ts";
import type { SourceHost, TimeSource } from "./time-source.ts";
import { V8Profiler } from "./v8-profiler.ts";

/** While the loop turns or files load. A thread that is stuck is interrupted by the helper. */
const SAVE_US = 250_000;
/**
 * Thinned samples are saved less often, or there would be one in each record however thin they got. So are those of
 * deep stacks, whose shared outer frames V8 formats again for each save.
 */
const SLOW_SAVE_US = 600_000;
const COSTLY_SAVE_US = SAVE_US / 100;
/** Interrupts queue up while a thread is in native code, and one is enough. */
const FRESH_US = 10_000;
/** 64 kB of arguments. */
const STACK_ROOM = Array.from({ length: 8192 });

export interface SamplerSetup {
  settings: RecordingSettings;
  root: string;
  ownFolder: string | undefined;
  /** When the process started, on the monotonic clock, which is V8's too. */
  originUs: number;
}

export class Sampler implements TimeSource {
  readonly loads: Loads;
  readonly places: Places;
  readonly stalls: Stalls;
  readonly #host: SourceHost;
  readonly #originUs: number;
  readonly #encoder: SampleEncoder;
  readonly #checker = new SampleChecker();
  readonly #heartbeat: NodeJS.Timeout;
  #profiler: V8Profiler | undefined;
  #pauseEdges: number[] = [];
  #startUs = 0;
  #dueUs = Infinity;
  #isCollecting = false;

  /** Throws where Node has no inspector, or isn't allowed it. */
  constructor(host: SourceHost, { settings, root, ownFolder, originUs }: SamplerSetup) {
    const scripts = nameScripts(root, ownFolder);
    const origins = new Origins(scripts, root);
    this.#host = host;
    this.#originUs = originUs;
    this.#profiler = new V8Profiler(host.readUs());
    this.#encoder = new SampleEncoder(origins, host.memory.floats[at.STARTED]);
    this.loads = new Loads(host, scripts, origins, originUs, () => this.#saveIfDue());
    this.places = new Places(host, scripts, origins);
    this.stalls = new Stalls(host);
    host.append(SAMPLER, JSON.stringify({ settings: { ...settings, allocations: undefined } } satisfies SamplerRecord));
    this.#heartbeat = setInterval(host.asOwnWork, BEAT_MS, () => this.#beat()).unref();
    this.#noteStart(host.readUs());
    this.notePaused();
  }

  #beat(): void {
    const nowUs = this.#host.readUs();
    this.stalls.beat(nowUs);
    if (nowUs > this.#dueUs) this.collect(false);
  }

  /** Left to the loop's first turn, all of a long start-up would be one pause, just as the first timers are due. */
  #saveIfDue(): void {
    try {
      if (this.#host.readUs() > this.#dueUs) this.#host.asOwnWork(() => this.interrupt());
    } catch {
      // The program's stack is nearly full.
    }
  }

  notePaused(): void {
    if (this.#host.clock.paused !== (this.#pauseEdges.length % 2 === 1)) this.#pauseEdges.push(this.#host.readUs());
  }

  /** For the helper, which can interrupt the thread anywhere, so the recorder may be half-way through a step. */
  interrupt(): void {
    // If the stack is nearly full this throws, and the helper tries again. Later, Node would warn the program.
    Reflect.apply(() => {}, undefined, STACK_ROOM);
    if (!this.#isCollecting && this.#host.readUs() - this.#startUs > FRESH_US) this.collect(false);
  }

  collect(isLast: boolean): void {
    if (!this.#profiler) return;
    this.#isCollecting = true;
    const { words } = this.#host.memory;
    const stopUs = this.#host.readUs();
    let goesOn = !isLast;
    try {
      this.#save(this.#profiler, stopUs, isLast);
      if (this.#encoder.isFull) words[at.LIMITS] |= SAMPLE_LIMIT;
      goesOn &&= !this.#encoder.isFull && words[at.FAILED] === 0;
      if (goesOn) this.#noteStart(this.#profiler.restart(this.#host.readUs), stopUs);
    } catch (error) {
      goesOn = false;
      say(`warning: the sampler has stopped, and the probes record alone (${messageOf(error)})`);
    }
    if (!goesOn) this.#stop(isLast);
    this.#leaveOut(this.#host.readUs() - stopUs);
    this.#isCollecting = false;
  }

  #save(profiler: V8Profiler, stopUs: number, isLast: boolean): void {
    if (isLast) this.stalls.beat(stopUs);
    const stalls = { stalls: this.stalls.takeUnsaved(), openStall: this.stalls.current(stopUs) };
    this.#checker.noteStop();
    const profile = profiler.stop();
    // Where the two clocks have different zeros, or the program had faked ours, the stop is the common point.
    const sharesClock = Math.abs(profile.endTime - this.#originUs - stopUs) < 1e6;
    const shiftUs = sharesClock ? -this.#originUs : stopUs - profile.endTime;
    this.loads.save();
    const json = this.#encoder.encode(
      profile,
      { startUs: this.#startUs, stopUs, shiftUs, pauseEdges: this.#pauseEdges },
      { ...stalls, check: this.#checker.check(profile, this.#startUs - shiftUs, stopUs - shiftUs) },
    );
    this.#pauseEdges = this.#pauseEdges.length % 2 === 1 ? [stopUs] : [];
    this.places.save();
    this.#host.append(SAMPLES, json);
  }

  /** With no anchor, samples are saved only at a checkpoint that the thread takes itself. */
  #noteStart(startUs: number, stopUs: number = startUs): void {
    this.#startUs = startUs;
    this.#checker.noteStart();
    if (!this.#profiler?.isAnchored) return;
    this.#host.memory.floats[at.COLLECTED] = startUs;
    const isCostly = this.#encoder.isThinning || startUs - stopUs > COSTLY_SAVE_US;
    this.#dueUs = startUs + (isCostly ? SLOW_SAVE_US : SAVE_US);
  }

  /** Keeps our time from the function that we interrupted, and from the stalls. */
  #leaveOut(us: number): void {
    const { floats, words } = this.#host.memory;
    if (words[at.UNTIMED] === 1) return;
    if (words[at.DEPTH] > 0) floats[at.STOLEN] += us;
    else this.stalls.noteOwnWork(us);
  }

  #stop(isExiting: boolean): void {
    clearInterval(this.#heartbeat);
    this.#host.memory.floats[at.COLLECTED] = 0;
    this.#profiler?.close(isExiting);
    this.#profiler = undefined;
  }
}
