// The helper thread: one for each process. It ticks the clock of every thread that asks, and saves every thread's
// memory a few times a second. It has stuck threads save their samples, and ends with the thread that started it.
import { performance } from "node:perf_hooks";
import { setImmediate } from "node:timers/promises";
import { BroadcastChannel, type MessagePort, receiveMessageOnPort, workerData } from "node:worker_threads";
import * as at from "../memory.ts";
import { activityOf, callsOf, type Ending } from "../save/snapshot.ts";
import { park, TICK_WAIT_MS, tickThread } from "../tick.ts";
import { calibrateCounter, calibrateTimers, type ProbeCost } from "./calibrate.ts";
import * as signals from "./control.ts";
import { reportFailure, ThreadFiles } from "./thread-files.ts";
import { Interrupter } from "./interrupter.ts";

/** Waking costs tens of microseconds in a virtual machine, and a long run has ticks enough at half the rate. */
const FINE_TICKS = 500;
const COARSE_TICK_WAIT_MS = 0.95;
/** Waits differ by up to this share, so that ticks don't fall in step with a program that keeps a beat. */
const JITTER = 0.25;
/** More than waking takes where a core is free. */
const LATE_US = 250;
const LARGE_SNAPSHOT_BYTES = 2 ** 18;
/** Calibrating takes about 0.1 s of processor time, which isn't worth it for probes that have cost less than this. */
const LEAST_CALIBRATED_US = 20_000;
/** Between rounds of calibrating. The first round only gets V8 to optimise the probes. */
const CALIBRATION_GAPS_US = [200_000, 1_000_000, 5_000_000, Infinity];

/** A thread whose loop turns saves its samples sooner by itself. With the time that saving takes, under a second. */
const UNSAVED_US = 700_000;
/** A thread that hasn't answered an interrupt by then is in native code, or was in no state to save. */
const ANSWER_US = 50_000;

interface Served {
  memory: at.Memory;
  files: ThreadFiles;
  lineage: number[];
  activity: number;
  dueUs: number;
}

const { control, channel: channelName, owner, ownerOriginMs }: signals.HelperData = workerData;
/** On Bun and Deno no other thread joins, and Deno 2.5 ends a program that opens a channel. */
const channel = ownerOriginMs === undefined ? new BroadcastChannel(channelName) : undefined;
const threads = new Set<Served>();
const shiftMs = ownerOriginMs === undefined ? 0 : performance.timeOrigin - ownerOriginMs;
const nowUs = (): number => (performance.now() + shiftMs) * 1000;
let received = 0;
let tickedUs = 0;
/** When the wait for the next tick should end. */
let wakeUs = Infinity;
const interrupter = new Interrupter(control);
/** The value of `COLLECTING` for which the workers have just been interrupted. */
let answered = 0;
let replacingUs = 0;

function serve({ buffer, place, lineage }: signals.ServedThread): void {
  const memory = at.viewMemory(buffer);
  const files = new ThreadFiles(place, memory, control, "helper");
  files.locked(undefined, () => files.takeHold());
  threads.add({ memory, files, lineage, activity: Number.NaN, dueUs: 0 });
}

/** Returns whether any thread wants ticks. */
function tick(): boolean {
  let wanted = false;
  tickedUs = nowUs();
  const isLate = tickedUs > wakeUs + LATE_US;
  wakeUs = Infinity;
  for (const { memory } of threads) {
    if (isLate && memory.words[at.GATE] !== at.RAISED) memory.floats[at.LATE_TICK] = tickedUs;
    if (tickThread(memory, tickedUs)) wanted = true;
  }
  return wanted;
}

function tickIfDue(): void {
  if (nowUs() - tickedUs >= TICK_WAIT_MS * 1000) tick();
}

function checkpoint(thread: Served): void {
  thread.files.locked(undefined, () => {
    const activity = activityOf(thread.memory);
    let bytes = 0;
    const startUs = nowUs();
    const mayWrite = thread.memory.words[at.ENDED] === 0 && Atomics.load(control, signals.REPLACING) === 0;
    if (mayWrite && (activity !== thread.activity || thread.files.isBehind)) {
      const records = thread.files.checkpoint(nowUs, { complete: false, ended: false }, tickIfDue);
      bytes = records.reduce((sum, record) => sum + record.length, 0);
    }
    thread.activity = activity;
    thread.dueUs = startUs + signals.CHECKPOINT_US * (bytes > LARGE_SNAPSHOT_BYTES ? 2 : 1);
  });
}

function release(thread: Served): void {
  threads.delete(thread);
  thread.files.close();
}

/** The last checkpoint of a thread that can't take its own. It may have died holding the lock. */
function retire(thread: Served, endUs: () => number, ending: Ending): void {
  thread.files.locked(100, () => {
    if (thread.memory.words[at.ENDED] === 0) thread.files.checkpoint(endUs, ending);
  });
  release(thread);
}

function handle(message: signals.HelperMessage): void {
  received++;
  if ("join" in message) return serve(message.join);
  for (const thread of threads) {
    if (!thread.lineage.includes(message.endedThreadId)) continue;
    // A worker that was terminated between calls has lost nothing.
    retire(thread, () => message.atUs, { complete: thread.memory.words[at.DEPTH] === 0, ended: true });
  }
}

/** The helper's event loop turns only during an interrupt. */
function receive(): void {
  while (received < Atomics.load(control, signals.SENT)) {
    const message: signals.HelperMessage | undefined = receiveMessageOnPort(channel as unknown as MessagePort)?.message;
    if (!message) return;
    handle(message);
  }
}

function closeAll(): void {
  receive();
  for (const thread of threads) retire(thread, nowUs, { complete: true, ended: true });
  Atomics.store(control, signals.CLOSING, 2);
  Atomics.notify(control, signals.CLOSING);
}

/** If the process is still there a while later, `execve` has failed, and saving goes on. */
function saveIfReplacing(): void {
  const stage = Atomics.load(control, signals.REPLACING);
  if (stage === 1) {
    for (const { files, memory, lineage } of threads) {
      if (lineage[0] === 0 || memory.words[at.ENDED] === 1) continue;
      files.locked(100, () => files.checkpoint(nowUs, { complete: true, ended: true }));
    }
    replacingUs = nowUs();
    Atomics.store(control, signals.REPLACING, 2);
    Atomics.notify(control, signals.REPLACING);
  } else if (stage === 2 && nowUs() - replacingUs > signals.REPLACING_US) {
    for (const thread of threads) thread.activity = Number.NaN;
    Atomics.compareExchange(control, signals.REPLACING, 2, 0);
  }
}

/** Timed probes or counters, each calibrated once a thread has made enough use of them. */
const calibrations = [
  { calibrate: calibrateTimers, spentUs: ({ floats }: at.Memory) => floats[at.OVERHEAD] },
  {
    calibrate: calibrateCounter,
    spentUs: (memory: at.Memory) =>
      memory.floats[at.OVERHEAD] > 1 ? 0 : callsOf(memory) * memory.floats[at.COUNT_COST],
  },
].map((kind) => ({ ...kind, rounds: 0, dueUs: 0, costs: [] as ProbeCost[] }));

function calibrateFor(memory: at.Memory): void {
  for (const kind of calibrations) {
    if (tickedUs >= kind.dueUs && kind.spentUs(memory) > LEAST_CALIBRATED_US) {
      const costs = kind.calibrate(tickIfDue);
      if (kind.rounds > 0) kind.costs = costs;
      kind.dueUs = tickedUs + CALIBRATION_GAPS_US[kind.rounds++];
    }
    for (const [index, us] of kind.costs) memory.floats[index] = us;
  }
}

/** Returns when it wants to be called again. */
function interruptStuckThreads(): number {
  interrupter.endIfDone(nowUs());
  if (interrupter.isBusy) return tickedUs + (tickedUs - interrupter.startUs < ANSWER_US ? 500 : ANSWER_US);
  const asked = Atomics.load(control, signals.COLLECTING);
  const stuck: number[] = [];
  let dueUs = Infinity;
  for (const { memory, lineage } of threads) {
    if (memory.floats[at.COLLECTED] === 0) continue;
    const stuckUs = Math.max(memory.floats[at.COLLECTED] + UNSAVED_US, interrupter.startUs + ANSWER_US);
    const isEnding = lineage[0] !== 0 && lineage.includes(asked - 1);
    if (asked > 0 ? asked !== answered && isEnding : tickedUs >= stuckUs) stuck.push(lineage[0]);
    dueUs = Math.min(dueUs, stuckUs);
  }
  answered = stuck.length > 0 ? asked : 0;
  if (stuck.length > 0) interrupter.begin(stuck, nowUs);
  else if (asked > 0 && Atomics.compareExchange(control, signals.COLLECTING, asked, 0))
    Atomics.notify(control, signals.COLLECTING);
  return stuck.length > 0 ? tickedUs : dueUs;
}

async function run(): Promise<void> {
  let ticks = 0;
  for (;;) {
    const wakes = Atomics.load(control, signals.WAKE);
    receive();
    if (Atomics.load(control, signals.CLOSING) === 1) return closeAll();
    saveIfReplacing();
    const ticking = tick();
    let dueUs = Math.min(tickedUs + signals.CHECKPOINT_US, interruptStuckThreads());
    for (const thread of threads) {
      if (thread.memory.words[at.ENDED] === 1) release(thread);
      else if (tickedUs >= thread.dueUs) {
        checkpoint(thread);
        calibrateFor(thread.memory);
      }
      dueUs = Math.min(dueUs, thread.dueUs);
    }
    const meanWaitMs = ticking && ++ticks > FINE_TICKS ? COARSE_TICK_WAIT_MS : TICK_WAIT_MS;
    const tickWaitMs = meanWaitMs * (1 + JITTER * (2 * Math.random() - 1));
    if (ticking) wakeUs = nowUs() + tickWaitMs * 1000;
    Atomics.wait(control, signals.WAKE, wakes, ticking ? tickWaitMs : Math.max((dueUs - nowUs()) / 1000, 1));
    if (interrupter.isBusy) await setImmediate();
  }
}

serve(owner);
Atomics.store(control, signals.HELPER, signals.SERVING);
Atomics.notify(control, signals.HELPER);
if (channel) channel.onmessage = (event) => handle((event as MessageEvent).data);
void run()
  .catch((error) => reportFailure(control, error))
  .finally(() => {
    // The threads go back to the exact clock, and to saving themselves.
    Atomics.store(control, signals.HELPER, signals.REFUSED);
    interrupter.end();
    for (const { memory } of threads) park(memory);
  });
