// Says of each stall whose code held the event loop, and which of the user's functions led there.
import { type FramePlace, framePlaces, isOwnSource, isSameFunction, type Place, placeOf } from "./frame-places.ts";
import type { Profile, ThreadProfile } from "./model/profile.ts";
import { CUT_NAME, GC_NAME, type Stall } from "./model/whole-run.ts";

export interface StallFrame extends Place {
  package: string;
}

export interface StallRow extends Pick<Stall, "durationMs" | "atStartUp"> {
  startMs: number;
  /** An index into `threads`. */
  thread: number;
  /** Innermost first. */
  stack: StallFrame[];
  /** The frame of `stack` that says most about what ran. Null if it is empty. */
  heldBy: StallFrame | null;
  /** The innermost frame of `stack` that is the user's own. */
  ownFrame: Place | null;
  /** If none of those has probes: the first async call of the user's to end, of those that fill most of the stall. */
  awaitedBy: Place | null;
}

interface Call {
  functionId: number;
  startUs: number;
  endUs: number;
}

/** Half of the shortest stall. */
const LEAST_CALL_US = 25_000;

const stallFrame = (frame: FramePlace): StallFrame => ({ ...placeOf(frame), package: frame.package });

/** The innermost source of the program, or the function of Node's that the user's code called. */
function holderOf(stack: FramePlace[]): FramePlace | undefined {
  const frames = stack.filter(({ name }) => name !== GC_NAME && name !== CUT_NAME);
  // The JavaScript between frames of WebAssembly is generated glue, so the frame that entered it says more.
  const wasmAt = frames.findLastIndex(({ file }) => file.startsWith("wasm://"));
  const at = frames.findIndex(({ origin, line }, index) => index > wasmAt && origin !== "builtin" && line !== null);
  if (at < 0) return frames[0] ?? stack[0];
  return frames[at].origin === "own" && at > 0 ? frames[at - 1] : frames[at];
}

/** In the order that they ended. */
function longAsyncCalls(thread: ThreadProfile): Call[] {
  const { length, functionId, startUs, endUs } = thread.readTimeline().spans;
  const calls: Call[] = [];
  for (let row = 0; row < length; row++) {
    if (endUs[row] - startUs[row] < LEAST_CALL_US) continue;
    calls.push({ functionId: functionId[row], startUs: startUs[row], endUs: endUs[row] });
  }
  return calls;
}

/** The longest first. Null in a run without the sampler. */
export function stallRows(profile: Profile, stalls: Stall[] | null = profile.stalls): StallRow[] | null {
  if (!stalls) return null;
  const places = framePlaces(profile);
  const calls: Call[][] = [];
  /** A dependency that awaits before it works has lost its caller's frame. A call that is only held up ends later. */
  function awaiterOf({ thread, startUs, endUs, durationMs }: Stall): FramePlace | undefined {
    if (profile.waits.length === 0) return undefined;
    const call = (calls[thread] ??= longAsyncCalls(profile.threads[thread])).find(
      (each) =>
        each.startUs >= startUs &&
        each.endUs <= endUs &&
        each.endUs - each.startUs >= (durationMs * 1000) / 2 &&
        isOwnSource(places[each.functionId]),
    );
    return call && places[call.functionId];
  }
  return stalls.map((stall) => {
    const { startUs, durationMs, atStartUp, thread } = stall;
    const stack = stall.stack.map((id) => places[id]);
    const [holder, own] = [holderOf(stack), stack.find(isOwnSource)];
    const hasOwnProbe = stall.stack.some((id) => id < profile.functions.length && isOwnSource(places[id]));
    const awaiter = hasOwnProbe ? undefined : awaiterOf(stall);
    return {
      startMs: startUs / 1000,
      durationMs,
      atStartUp,
      thread,
      stack: stack.map(stallFrame),
      heldBy: holder ? stallFrame(holder) : null,
      ownFrame: own ? placeOf(own) : null,
      awaitedBy: awaiter ? placeOf(awaiter) : null,
    };
  });
}

/** The functions on a stall's stack, and those whose calls started them. Any of these may have waited for its work. */
export function startersOf({ threads, functions }: Profile, { thread, stack }: StallRow): Place[] {
  const chains = threads[thread].wholePaths.readChains?.();
  if (!chains) return stack;
  const isOnStack = functions.map((fn) => stack.some((frame) => isSameFunction(frame, fn)));
  const found = new Set<number>();
  chains.functionId.forEach((id, chain) => {
    if (!isOnStack[id]) return;
    for (let above = chain; above > 0 && !found.has(above); above = chains.parent[above]) found.add(above);
  });
  const ids = new Set([...found].map((chain) => chains.functionId[chain]));
  return [...stack, ...functions.filter(({ id }) => ids.has(id))];
}
