// V8's profiler, through an inspector session of the thread's own, which opens no port and doesn't hold up the exit.
import type { Profiler, Session } from "node:inspector";
import { withoutToJson } from "@tickflame/run";

/**
 * V8 lists all of the program's code again when its last profile stops and another starts, which takes a large
 * program half a second, and misses the code of loops that were optimised as they ran. So a console profile, which
 * nobody reads, runs across our stops.
 */
const ANCHOR = "tickflame";
/** It holds every sample since it began. Replacing it is heard by the program's own sessions, so that is seldom done. */
const ANCHOR_LIFE_US = 30e6;

/** Node's own sessions print every console profile as an error, so beside one there is no anchor. */
function hasNodeSession(): boolean {
  const flags = `${Array.from(process.execArgv)} ${process.env.NODE_OPTIONS}`;
  return /--(?:cpu.prof|experimental.test.coverage)/.test(flags) || Boolean(process.env.NODE_V8_COVERAGE);
}

export class V8Profiler {
  readonly #session: Session;
  readonly #console: Pick<Console, "profile" | "profileEnd">;
  readonly isAnchored = !hasNodeSession();
  #anchoredUs: number;
  #isAnchorShared = false;

  /** Starts to sample. Throws where Node has no inspector, or isn't allowed it. */
  constructor(nowUs: number) {
    const inspector = process.getBuiltinModule("node:inspector");
    const { profile, profileEnd } = inspector.console as unknown as Console;
    this.#console = { profile, profileEnd };
    this.#session = new inspector.Session();
    this.#session.connect();
    this.#post("Profiler.enable");
    this.#post("Profiler.start");
    if (this.isAnchored) this.#console.profile(ANCHOR);
    this.#anchoredUs = nowUs;
  }

  /** A session answers its own thread before `post` returns. */
  #post(method: string): unknown {
    let answer: { error: Error | null; result: unknown } | undefined;
    withoutToJson(process.execArgv, () => this.#session.post(method, (error, result) => (answer = { error, result })));
    if (!answer || answer.error) throw answer?.error ?? new Error(`${method} got no answer`);
    return answer.result;
  }

  stop(): Profiler.Profile {
    return (this.#post("Profiler.stop") as Profiler.StopReturnType).profile;
  }

  /** Returns when the samples start again. */
  restart(readUs: () => number): number {
    this.#post("Profiler.start");
    const startUs = readUs();
    if (!this.isAnchored || startUs - this.#anchoredUs < ANCHOR_LIFE_US) return startUs;
    this.#console.profileEnd(ANCHOR);
    this.#console.profile(ANCHOR);
    this.#isAnchorShared = true;
    return (this.#anchoredUs = readUs());
  }

  /** Call it after `stop`. */
  close(isExiting: boolean): void {
    if (!this.isAnchored) return;
    // Disconnecting drops the anchor for nothing, where ending it formats all its samples. But it also switches off
    // V8's coverage, whoever is taking that.
    if (isExiting) this.#session.disconnect();
    if (!isExiting || this.#isAnchorShared) this.#console.profileEnd(ANCHOR);
  }
}
