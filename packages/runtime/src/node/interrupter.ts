// The helper's way to make a thread save its samples while it is stuck: the inspector runs code between any two steps.
//
// It is connected only for that moment. Node says "Waiting for the debugger" if it ends with such a session connected,
// so a thread that is about to end holds the helper off first.
import type { Session } from "node:inspector";
import * as signals from "./control.ts";

/** A program that stands in for a browser may replace the global `process`. The loader's global is a second way. */
const RUNTIME = `(globalThis.process?.[Symbol.for("tickflame.runtime")] ?? __tickflame__)`;
const EVALUATION = {
  expression: `${RUNTIME}.interrupt1()//# sourceURL=tickflame/dist/runtime/interrupt.cjs`,
  silent: true,
  disableBreaks: true,
};
/** For a worker's answer, once the main thread has passed the request on. The worker may be in native code. */
const PATIENCE_US = 100_000;

export class Interrupter {
  readonly #control: Int32Array;
  #session: Session | undefined;
  #unanswered = 0;
  #giveUpUs = Infinity;
  /** When the interrupt began that is under way. */
  startUs = 0;

  constructor(control: Int32Array) {
    this.#control = control;
  }

  /** Answers come only as the helper's event loop turns. */
  get isBusy(): boolean {
    return this.#session !== undefined;
  }

  #isHeldOff(nowUs: number): boolean {
    return Atomics.load(this.#control, signals.HELD_UNTIL_SECOND) > nowUs / 1e6;
  }

  begin(threadIds: number[], readUs: () => number): void {
    Atomics.store(this.#control, signals.CONNECTED, 1);
    [this.#unanswered, this.#giveUpUs, this.startUs] = [0, Infinity, readUs()];
    if (this.#isHeldOff(this.startUs)) return this.end();
    const session = (this.#session = new (process.getBuiltinModule("node:inspector").Session)());
    const post = (method: string, parameters: object): void => {
      this.#unanswered++;
      session.post(method, parameters, () => {
        if (session !== this.#session) return;
        this.#unanswered--;
        this.#giveUpUs = readUs() + PATIENCE_US;
      });
    };
    session.connectToMainThread();
    if (threadIds.includes(0)) post("Runtime.evaluate", EVALUATION);
    if (threadIds.every((id) => id === 0)) return;
    session.on("NodeWorker.attachedToWorker", ({ params: { sessionId, workerInfo } }) => {
      if (!threadIds.includes(Number(/^\[worker (\d+)\]/.exec(workerInfo.title)?.[1]))) return;
      this.#unanswered++;
      const message = JSON.stringify({ id: 1, method: "Runtime.evaluate", params: EVALUATION });
      post("NodeWorker.sendMessageToWorker", { sessionId, message });
    });
    session.on("NodeWorker.receivedMessageFromWorker", () => this.#unanswered--);
    post("NodeWorker.enable", { waitForDebuggerOnStart: false });
  }

  endIfDone(nowUs: number): void {
    if (this.isBusy && (this.#unanswered <= 0 || nowUs > this.#giveUpUs || this.#isHeldOff(nowUs))) this.end();
  }

  end(): void {
    this.#session?.disconnect();
    this.#session = undefined;
    Atomics.store(this.#control, signals.CONNECTED, 0);
    Atomics.notify(this.#control, signals.CONNECTED);
  }
}
