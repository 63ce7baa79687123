// The sample clock: the probes only count, and V8's profiler gives the times.
import type { Profiler, Session } from "node:inspector";
import type { Sample } from "../record/replay.ts";
import type { FunctionPlaces } from "./function-places.ts";

/** V8 keeps only the innermost 255 frames of a sample. It shows a few fewer, and far fewer if many are built-ins. */
const FULL_FRAMES = 250;
const LEAST_CUT_FRAMES = 80;

interface Path {
  ids: number[];
  frames: number;
  /** Its outermost frame is Node's own, so none is missing. */
  isWhole: boolean;
  isOurs: boolean;
}

const NO_PATH: Path = { ids: [], frames: 0, isWhole: false, isOurs: false };

/** Each node's stack of instrumented functions. V8 lists a parent before its children. */
function findPaths(nodes: Profiler.ProfileNode[], places: FunctionPlaces): Map<number, Path | undefined> {
  const paths = new Map<number, Path | undefined>([[nodes[0].id, { ...NO_PATH, frames: -1 }]]);
  for (const { id: node, callFrame, children } of nodes) {
    const above = paths.get(node)!;
    const id = places.idOf(callFrame);
    const path = {
      ids: id === undefined ? above.ids : above.ids.concat(id),
      frames: above.frames + 1,
      isWhole: above.frames === 0 ? callFrame.url.startsWith("node:") : above.isWhole,
      isOurs: above.isOurs || (callFrame.functionName === "untimed" && callFrame.url.endsWith("/recorder.cjs")),
    };
    // A collection has no stack of its own. It belongs to whatever it interrupted.
    paths.set(node, callFrame.functionName === "(garbage collector)" ? undefined : path);
    if (children) for (const child of children) paths.set(child, path);
  }
  return paths;
}

/** Gives a stack that lost its outer frames those of the sample before, down to where its own begin. */
function restoreOuterFrames({ ids, frames, isWhole }: Path, before: number[]): number[] {
  if (isWhole || frames < LEAST_CUT_FRAMES) return ids;
  const joint = before.indexOf(ids[0]);
  if (joint >= 0) return before.slice(0, joint).concat(ids);
  return frames >= FULL_FRAMES || ids.includes(ids[0], 1) ? before.concat(ids) : ids;
}

export class Sampler {
  readonly #session: Session;
  readonly #places: FunctionPlaces;
  readonly #readUs: () => number;
  /** The times at which pauses began and ended, in turn. */
  #pauseEdges: number[] = [];
  #startUs = 0;

  /** Throws where Node has no inspector, or isn't allowed it. */
  constructor(places: FunctionPlaces, readUs: () => number) {
    this.#places = places;
    this.#readUs = readUs;
    this.#session = new (process.getBuiltinModule("node:inspector").Session)();
    this.#session.connect();
    this.#post("Profiler.enable");
    this.start();
  }

  /** A session answers its own thread before `post` returns. */
  #post(method: string): unknown {
    let answer: { error: Error | null; result: unknown } | undefined;
    this.#session.post(method, (error, result) => (answer = { error, result }));
    if (!answer || answer.error) throw answer?.error ?? new Error(`${method} got no answer`);
    return answer.result;
  }

  start(): void {
    this.#post("Profiler.start");
    this.#startUs = this.#readUs();
  }

  notePaused(paused: boolean): void {
    if (paused !== (this.#pauseEdges.length % 2 === 1)) this.#pauseEdges.push(this.#readUs());
  }

  /** Stops, and returns the samples since the start. */
  take(): { startUs: number; samples: Sample[] } {
    const stopUs = this.#readUs();
    const {
      nodes,
      startTime,
      endTime,
      samples = [],
      timeDeltas = [],
    } = (this.#post("Profiler.stop") as Profiler.StopReturnType).profile;
    const paths = findPaths(nodes, this.#places);
    const taken: Sample[] = [];
    let path: Path = NO_PATH;
    let [ids, before] = [path.ids, path.ids];
    for (let index = 0, edges = 0, endUs = stopUs - (endTime - startTime); index < samples.length; index++) {
      endUs += timeDeltas[index];
      path = paths.get(samples[index]) ?? path;
      if (!path.isOurs) ids = restoreOuterFrames(path, before);
      // V8 sometimes fails to read a stack, and that must not lose the outer frames of those after it.
      if (ids.length > 0) before = ids;
      while (this.#pauseEdges[edges] <= endUs) edges++;
      if (endUs > this.#startUs) taken.push({ ids: path.isOurs || edges % 2 === 1 ? undefined : ids, endUs });
    }
    this.#pauseEdges = this.#pauseEdges.length % 2 === 1 ? [stopUs] : [];
    return { startUs: this.#startUs, samples: taken };
  }

  close(): void {
    this.#session.disconnect();
  }
}
