import fs from "node:fs";
import path from "node:path";
import { PARTS, type Profile, SLICE_SAMPLED, type ThreadProfile, type Timeline } from "@tickflame/profile";
import { readProfile } from "@tickflame/run";
import { sum } from "./timing.ts";

function check(holds: boolean, describe: () => string) {
  if (!holds) throw new Error(`Broken invariant: ${describe()}`);
}

/** The most that a running thread may charge between the reading of its totals and of its tree. */
const DRIFT_US = 50_000;
const ROUNDING_US = 1;

/** Slices nest on each track in file order, with parents first, and every async span has both ends. */
export function checkTraceEvents(events: any[]) {
  check(events.length < 1e6, () => `${events.length} events`);
  const openEnds = new Map<string, number[]>();
  const lastStarts = new Map<string, number>();
  const spans = new Map<string, number>();
  for (const event of events) {
    const show = () => JSON.stringify(event);
    const track = `${event.pid} ${event.tid}`;
    check(typeof event.name === "string" && event.ts >= 0, show);
    if (event.ph === "X") {
      const ends = openEnds.get(track) ?? [];
      openEnds.set(track, ends);
      check(event.dur > 0 && event.ts >= (lastStarts.get(track) ?? 0), () => `empty or out of order: ${show()}`);
      lastStarts.set(track, event.ts);
      while (ends.length > 0 && ends.at(-1)! <= event.ts) ends.pop();
      check(event.ts + event.dur <= (ends.at(-1) ?? Infinity), () => `overlaps its parent's end: ${show()}`);
      ends.push(event.ts + event.dur);
    } else if (event.ph === "b") {
      check(!spans.has(event.id), () => `span begun twice: ${show()}`);
      check(event.args.runningMs >= 0, () => `span ran for less than no time: ${show()}`);
      spans.set(event.id, event.ts);
    } else if (event.ph === "e") {
      check(event.ts >= spans.get(event.id)!, () => `span ends before it begins: ${show()}`);
      spans.delete(event.id);
    }
  }
  check(spans.size === 0, () => `spans without an end: ${[...spans.keys()]}`);
}

function checkSlices(thread: ThreadProfile, { slices, sliceThresholdUs }: Timeline, seen: number[]) {
  const open: number[] = [];
  for (let row = 0; row < slices.length; row++) {
    const show = () => `slice ${row} of ${thread.threadName}`;
    check(slices.depth[row] <= open.length, () => `${show()} has no parent`);
    for (const ended of open.splice(slices.depth[row])) {
      check(slices.endUs[ended] <= slices.startUs[row], () => `${show()} overlaps an earlier one`);
    }
    const parent = open.at(-1);
    const inside =
      parent === undefined ||
      (slices.startUs[parent] <= slices.startUs[row] && slices.endUs[row] <= slices.endUs[parent]);
    check(inside && slices.startUs[row] <= slices.endUs[row], () => `${show()} is outside its parent`);
    seen[slices.functionId[row]]++;
    open.push(row);
  }
  return sliceThresholdUs === 0;
}

/** A thread saves itself as it ends. Otherwise the helper does, also for a worker that outlasts its process's first. */
function wasSavedRunning(thread: ThreadProfile, { threads }: Profile) {
  const first = threads.find(({ processKey }) => processKey === thread.processKey)!;
  return !thread.complete || (thread !== first && thread.endUs >= first.endUs);
}

/** In the tree, self and children add up to each function's total. Give no drift for threads that stood still. */
export function checkTree(profile: Profile, driftUs = DRIFT_US) {
  const self = profile.functions.map(() => 0);
  const total = profile.functions.map(() => 0);
  const drift = profile.functions.map(() => 0);
  let cutUs = 0;
  for (const thread of profile.threads) {
    const { paths } = thread;
    if (wasSavedRunning(thread, profile)) for (const id of new Set(paths.functionId.subarray(1))) drift[id] += driftUs;
    const inclusive = paths.selfUs.map((us, node) => us + paths.cutUs[node]);
    const children: number[][] = Array.from({ length: paths.length }, () => []);
    for (let node = paths.length - 1; node > 0; node--) {
      check(paths.parent[node] < node, () => `node ${node} comes before its parent`);
      inclusive[paths.parent[node]] += inclusive[node];
      children[paths.parent[node]].push(node);
      self[paths.functionId[node]] += paths.selfUs[node];
    }
    cutUs += paths.cutUs.reduce((sum, us) => sum + us, 0);
    const onPath = profile.functions.map(() => 0);
    for (const pending = children[0]; pending.length > 0;) {
      const node = pending.pop()!;
      if (node < 0) onPath[paths.functionId[-node]]--;
      else {
        if (onPath[paths.functionId[node]]++ === 0) total[paths.functionId[node]] += inclusive[node];
        pending.push(-node, ...children[node]);
      }
    }
  }
  for (const { id, name, selfMs, totalMs } of profile.functions) {
    if (totalMs === null) continue;
    const compare = (what: string, ms: number, treeUs: number, lessUs: number, moreUs: number) => {
      const [excessUs, roundingUs] = [ms * 1000 - treeUs, ROUNDING_US + 1e-6 * treeUs];
      const holds = excessUs >= -lessUs - roundingUs && excessUs <= moreUs + roundingUs;
      check(holds, () => `${name}: ${what} ${ms} ms, tree ${treeUs} µs`);
    };
    // The tree is read last, so a self time can only lag behind it. Time that was cut is missing only from the tree.
    compare("self", selfMs!, self[id], drift[id], cutUs);
    compare("total", totalMs, total[id], drift[id], cutUs + drift[id]);
  }
}

/** The parts add up, and the samples add code to the tree and the timeline without changing what the probes said. */
function checkWholeRun(profile: Profile) {
  const { breakdown, functions, sampled, threads } = profile;
  const { wallMs } = breakdown!;
  const partsMs = sum(PARTS.map((part) => breakdown![part]));
  const isWhole = PARTS.every((part) => breakdown![part] >= 0) && Math.abs(partsMs - wallMs) <= 0.02 * wallMs;
  check(isWhole, () => `the parts of ${JSON.stringify(breakdown)} add up to ${partsMs}`);
  const threadsMs = sum(threads.map(({ startUs, endUs }) => endUs - startUs)) / 1000;
  check(wallMs <= threadsMs + 0.01, () => `${wallMs} ms of wall time in threads of ${threadsMs} ms`);

  const exclusive = [...functions, ...sampled!].map(() => 0);
  for (const thread of threads) {
    const { wholePaths, paths, threadName } = thread;
    const inFunctions = new Uint8Array(wholePaths.length);
    let inFunctionsUs = 0;
    for (let node = 1; node < wholePaths.length; node++) {
      const id = wholePaths.functionId[node];
      exclusive[id] += wholePaths.selfUs[node];
      inFunctions[node] = inFunctions[wholePaths.parent[node]] | Number(id < functions.length);
      if (inFunctions[node]) inFunctionsUs += wholePaths.selfUs[node];
    }
    const probedUs = sum([...paths.selfUs]);
    check(
      Math.abs(inFunctionsUs - probedUs) <= ROUNDING_US + 1e-6 * probedUs,
      () => `${threadName}: ${inFunctionsUs} µs in functions, and ${probedUs} by the probes`,
    );
    const whole = thread.readWholeTimeline();
    checkSlices(thread, whole, []);
    const calls = ({ slices }: Timeline) => slices.flags.filter((flags) => !(flags & SLICE_SAMPLED)).length;
    check(calls(whole) === calls(thread.readTimeline()), () => `${threadName} has other calls once samples are added`);
  }
  for (const fn of sampled!) {
    const holds = Math.abs(fn.selfMs * 1000 - exclusive[fn.id]) <= ROUNDING_US && fn.selfMs <= fn.totalMs + 0.001;
    check(holds && !fn.file.startsWith("tickflame") && !/^cov_[0-9a-z]+_/.test(fn.name), () => JSON.stringify(fn));
  }
  for (const wait of profile.waits) check(wait.blockedMs! <= wait.totalMs + 0.001, () => JSON.stringify(wait));
}

export function checkProfile(profile: Profile) {
  for (const fn of profile.functions) {
    const show = () => JSON.stringify(fn);
    check(Number.isInteger(fn.calls) && fn.calls > 0 && fn.outermostCalls <= fn.calls, show);
    if (fn.totalMs === null) check(fn.selfMs === null && fn.maxMs === null && fn.waitMs === null, show);
    else check(fn.selfMs! >= 0 && fn.selfMs! <= fn.totalMs && fn.maxMs! <= fn.totalMs && fn.waitMs! >= 0, show);
    check((fn.longestRunMs ?? 0) <= (fn.totalMs ?? Infinity), show);
  }
  checkTree(profile);
  if (profile.breakdown) checkWholeRun(profile);
  const seen = profile.functions.map(() => 0);
  const whole = profile.threads.map((thread) => checkSlices(thread, thread.readTimeline(), seen)).every(Boolean);
  // A run of samples is not a call.
  if (profile.clock === "sample" || profile.threads.some((thread) => wasSavedRunning(thread, profile))) return;
  for (const { id, name, calls, resumes, totalMs } of profile.functions) {
    const exact = whole && profile.clock === "exact" && totalMs !== null;
    const missing = calls + resumes - seen[id];
    const holds = missing >= 0 && (!exact || missing === 0);
    check(holds, () => `${name} has ${seen[id]} slices for ${calls} calls and ${resumes} resumes`);
  }
}

/** Reads the latest run of an output folder, and checks the model and `trace.json`. */
export function checkRecording(outDir: string): Profile {
  const profile = readProfile(outDir);
  checkProfile(profile);
  if (!profile.running && fs.existsSync(path.join(outDir, "runs"))) checkTraceEvents(readTraceEvents(outDir));
  return profile;
}

export function readTraceEvents(outDir: string): any[] {
  return JSON.parse(fs.readFileSync(path.join(outDir, "trace.json"), "utf8")).traceEvents;
}
