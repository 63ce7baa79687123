// Required first by every Node process and worker under `tickflame leaks`.
import fs from "node:fs";
import type { Debugger } from "node:inspector";
import { setTimeout } from "node:timers";
import v8 from "node:v8";
import { isMainThread, parentPort } from "node:worker_threads";
import { messageOf } from "@tickflame/profile";
import { readVariable, startsAnotherProgram } from "@tickflame/run";
import type { Local } from "../heap/reach.ts";
import { type AgentSettings, requestFile } from "../protocol.ts";
import { CHECKPOINT_KEY } from "./checkpoint.ts";
import { Checkpointer, sleep } from "./checkpointer.ts";
import { readLocals } from "./locals.ts";

/** After its last checkpoint a program gets a moment to finish. An endless leaking loop mustn't fill memory in it. */
const BRAKE_MS = 10;
const LOOK_EVERY_MS = 20;
const { existsSync } = fs;

function watchMarks(checkpointer: Checkpointer): void {
  const mark = (read: () => Local[]): void => (checkpointer.done ? sleep(BRAKE_MS) : checkpointer.take(read));
  let onPause = (frames: Debugger.CallFrame[]): void => mark(() => readLocals(checkpointer, frames));
  checkpointer.session.on("Debugger.paused", ({ params }) => {
    onPause(params.callFrames);
    checkpointer.post("Debugger.resume");
  });
  checkpointer.enableDebugger();

  /** Pauses only for the stack. At other times a stray `debugger` is no iteration of a program that marks its own. */
  function pauseForLocals(): Local[] {
    let locals: Local[] = [];
    onPause = (frames) => void (locals = readLocals(checkpointer, frames));
    checkpointer.post("Debugger.setSkipAllPauses", { skip: false });
    // oxlint-disable-next-line no-debugger
    debugger;
    ignorePauses();
    return locals;
  }
  function ignorePauses(): void {
    onPause = () => {};
    checkpointer.post("Debugger.setSkipAllPauses", { skip: true });
  }
  Object.defineProperty(v8, CHECKPOINT_KEY, {
    value(): void {
      ignorePauses();
      mark(pauseForLocals);
    },
  });
}

function watchClock(checkpointer: Checkpointer, everyMs: number): void {
  const timer = setTimeout(() => {
    checkpointer.take();
    // Counted from the snapshot's end, so that the program gets its time however long snapshots take.
    if (!checkpointer.done) timer.refresh();
  }, everyMs).unref();
}

function watchRequests(checkpointer: Checkpointer, folder: string): void {
  let nextFile = requestFile(folder, 1);
  let seen = 0;
  function isAsked(): boolean {
    const before = seen;
    while (existsSync(nextFile)) nextFile = requestFile(folder, ++seen + 1);
    return seen > before;
  }
  // Those before this thread started are not for it.
  isAsked();
  const timer = setTimeout(() => {
    if (isAsked()) checkpointer.take();
    if (!checkpointer.done) timer.refresh();
  }, LOOK_EVERY_MS).unref();
}

function start(settings: AgentSettings): void {
  const checkpointer = new Checkpointer(settings);
  if (isMainThread) checkpointer.tell({ type: "started" });
  if (checkpointer.done) return;
  try {
    const isProgram = (): boolean => !isMainThread || !startsAnotherProgram(process.argv[1] ?? "");
    if (settings.onRequest) {
      if (isProgram()) watchRequests(checkpointer, settings.folder);
    } else if (settings.everyMs === undefined) watchMarks(checkpointer);
    else if (isMainThread && isProgram()) watchClock(checkpointer, settings.everyMs);
  } catch (error) {
    checkpointer.tell({ type: "failed", reason: messageOf(error) });
  }
}

const settings = readVariable("leaks");
// The thread of Node's module hooks has no port to its parent, and runs none of the program.
if (settings && (isMainThread || parentPort) && !(CHECKPOINT_KEY in v8)) start(JSON.parse(settings));
