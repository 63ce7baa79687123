// Gives each run of a thread's samples its part of the breakdown, and its stack as the profile shows it.
import { OWN_WORK, PAUSED, UNKNOWN } from "../journal/samples.ts";
import type { FunctionProfile } from "../model/profile.ts";
import { CUT_NAME, GC_NAME, type Part } from "../model/whole-run.ts";
import type { RawSamples } from "./raw-samples.ts";
import { type FrameKind, kindOf, NODE_OWNER, type Owner, type SampledFunctions } from "./sampled-functions.ts";
import { StackTree } from "../model/stack-tree.ts";

/** Runs of samples as columns, with no gap between them. Times are the run's. */
export interface ThreadStacks {
  tree: StackTree;
  startUs: number;
  endUs: number[];
  lengthUs: number[];
  /** 0 where none of the program's code ran. */
  stack: number[];
  /** Undefined in a pause. */
  part: (Part | undefined)[];
  /** Time in stacks whose outer frames V8 dropped, and the probes couldn't supply. */
  guessedUs: number;
}

export interface StackContext {
  functions: FunctionProfile[];
  sampled: SampledFunctions;
  followsRequests: boolean;
  /** A function that isn't shown was only counted, and is a part of its caller. */
  isShown(functionId: number): boolean;
  /** Whether this thread's probes timed the function. */
  isTimed(frameId: number): boolean;
  /** The timed calls that were open at a time, outermost first. Times come in order. */
  openCallsAt(timeUs: number): number[];
}

/** V8 keeps only the innermost 255 frames of a sample. It shows a few fewer, and far fewer if many are built-ins. */
const FULL_FRAMES = 250;
const LEAST_CUT_FRAMES = 80;
const ENTRY_SCRIPT = /^node:internal\/(?:main\/|process\/task_queues$|timers$|modules\/esm\/module_job$)/;
/**
 * In a regular expression's first run, V8 names the last native function that was called, which may be one of ours.
 * Such a frame, or one with no name, is left to its caller.
 */
const STALE_NATIVE = /^(?:dispatch|hrtime|now|writeBuffer|loopIdleTime|)$/;

const PART_OF_ORIGIN = { own: "ownMs", dependency: "dependenciesMs", builtin: "builtinsMs" } as const;

const isNodeApi = (kind: FrameKind): boolean => kind === "node api";
const isNotWrapper = (kind: FrameKind): boolean => kind !== "wrapper";

/** What is known of one of V8's nodes from the path to it. */
interface Walked {
  part: Part;
  kind: FrameKind;
  /** The stack up to the innermost frame of the program, and that frame's node and owner. */
  base: number;
  baseNode: number;
  owner: Owner;
  isLoading: boolean;
  isObserving: boolean;
  /** Only native frames, such as the way into WebAssembly, lie between it and a frame of the program. */
  isInProgram: boolean;
  depth: number;
  /** The node of the outermost frame. */
  root: number;
}

class StackNamer {
  readonly tree = new StackTree();
  readonly walked: Walked[];
  readonly #raw: RawSamples;
  readonly #context: StackContext;
  readonly #kinds: FrameKind[] = [];
  readonly #ids: number[] = [];
  readonly #owners: Owner[] = [];
  readonly #stacks: number[] = [];

  constructor(raw: RawSamples, context: StackContext) {
    this.#raw = raw;
    this.#context = context;
    // V8 keeps an array that grows by leaps as a hash table.
    this.#kinds.length = this.#ids.length = this.#owners.length = raw.frames.length;
    this.#stacks.length = raw.parents.length;
    const root: Walked = {
      part: "unknownMs",
      kind: "outside",
      base: 0,
      baseNode: 0,
      owner: NODE_OWNER,
      isLoading: false,
      isObserving: false,
      isInProgram: false,
      depth: 0,
      root: 0,
    };
    this.walked = [root];
    for (let node = 1; node < raw.parents.length; node++) {
      const parent = raw.parents[node];
      if (parent !== undefined) this.walked[node] = this.#walk(node, parent);
    }
  }

  #idOf(frame: number): number {
    return (this.#ids[frame] ??= this.#context.sampled.idOfFrame(this.#raw.frames[frame]));
  }

  #ownerOf(frame: number): Owner {
    const { functions, sampled } = this.#context;
    const source = this.#raw.frames[frame];
    const { 1: script, 2: row } = source[4] ?? source;
    const { file, line } = functions[this.#raw.functionIds[frame]] ?? { file: script, line: row < 0 ? null : row + 1 };
    return sampled.ownerOf(file, line);
  }

  /** The frames between a node and the innermost frame of the program, for which `shows` is true. */
  #pushBetween(node: number, shows: (kind: FrameKind) => boolean): number {
    const { base, baseNode, owner } = this.walked[node];
    if (node === baseNode) return base;
    const ids: number[] = [];
    for (let at = node; at !== baseNode; at = this.#raw.parents[at]!) {
      const { kind } = this.walked[at];
      const frame = this.#raw.frameOf[at];
      if (!shows(kind)) continue;
      ids.push(
        kind === "borrowed" ? this.#context.sampled.idOfBorrowed(this.#raw.frames[frame], owner) : this.#idOf(frame),
      );
    }
    return this.tree.pushAll(base, ids.reverse());
  }

  #walk(node: number, parent: number): Walked {
    const { sampled, isShown, followsRequests } = this.#context;
    const above = this.walked[parent];
    const frame = this.#raw.frameOf[node];
    const source = this.#raw.frames[frame];
    const functionId = this.#raw.functionIds[frame];
    const isOurs = above.kind === "own work" || (above.kind === "wrapper" && source[0].startsWith("RegExp: "));
    const kind = isOurs
      ? above.kind
      : (this.#kinds[frame] ??= functionId >= 0 ? "program" : kindOf(source, followsRequests));
    // A spread takes several times as long, and there may be a million nodes.
    const walked: Walked = {
      part: above.part,
      kind,
      base: above.base,
      baseNode: above.baseNode,
      owner: above.owner,
      isLoading: above.isLoading,
      isObserving: above.isObserving,
      isInProgram: above.isInProgram,
      depth: above.depth + 1,
      root: above.root || node,
    };
    if (kind === "program" || (kind === "borrowed" && above.isInProgram)) {
      let id = functionId;
      if (kind === "borrowed") {
        id = sampled.idOfBorrowed(source, above.owner);
      } else {
        walked.owner = this.#owners[frame] ??= this.#ownerOf(frame);
        if (id < 0) id = this.#idOf(frame);
      }
      const caller = this.#pushBetween(parent, isNodeApi);
      walked.base = functionId < 0 || isShown(functionId) ? this.tree.push(caller, id) : caller;
      walked.baseNode = node;
      walked.isLoading = false;
      walked.isInProgram = true;
      walked.part = PART_OF_ORIGIN[walked.owner.origin];
    } else if (
      kind === "plumbing" &&
      above.baseNode === parent &&
      parent > 0 &&
      source[1] === "" &&
      STALE_NATIVE.test(source[0])
    ) {
      walked.baseNode = node;
    } else {
      walked.isInProgram &&= source[1] === "";
      walked.isLoading ||= kind === "loader";
      walked.isObserving = above.baseNode === 0 && (above.isObserving || kind === "observer");
      if (kind === "own work" || kind === "wrapper" || walked.isObserving) walked.part = "tickflameMs";
      else if (kind === "idle" || kind === "gc") walked.part = `${kind}Ms`;
      else walked.part = walked.isLoading ? "loadingMs" : "builtinsMs";
    }
    return walked;
  }

  /** The stack of a sample that ends in this node. */
  stackOf(node: number): number {
    return (this.#stacks[node] ??= this.#pushBetween(node, isNotWrapper));
  }

  isCut(node: number): boolean {
    const { depth, root } = this.walked[node];
    if (depth < LEAST_CUT_FRAMES) return false;
    const script = this.#raw.frames[this.#raw.frameOf[root]][1];
    return !(depth < FULL_FRAMES ? script.startsWith("node:") : ENTRY_SCRIPT.test(script));
  }
}

/** Puts outer frames back under stacks that V8 cut, and marks the place. It is given every sample in turn. */
class CutRepairer {
  readonly #tree: StackTree;
  readonly #context: StackContext;
  /** The latest stack that was whole, until a cut one has nothing in common with the one before it. */
  #whole = 0;
  #lastCut: number[] | undefined;

  constructor(tree: StackTree, context: StackContext) {
    this.#tree = tree;
    this.#context = context;
  }

  noteWhole(stack: number): void {
    [this.#whole, this.#lastCut] = [stack, undefined];
  }

  #guessOuterFrames(frames: number[]): number[] {
    const { functions, isTimed } = this.#context;
    if (this.#lastCut && !this.#lastCut.includes(frames[0])) this.#whole = 0;
    this.#lastCut = frames;
    const before = this.#tree.framesOf(this.#whole);
    const joint = before.indexOf(frames[0]);
    const outer = before.slice(0, joint >= 0 ? joint : before.findLastIndex((id) => id < functions.length) + 1);
    return outer.some(isTimed) ? [] : outer;
  }

  repair(stack: number, timeUs: number): { stack: number; isGuess: boolean } {
    const { sampled, isTimed, openCallsAt } = this.#context;
    const frames = this.#tree.framesOf(stack);
    // The join then finds it a place under that function, in the tree of the probes.
    if (frames.some(isTimed)) return { stack, isGuess: false };
    const open = openCallsAt(timeUs);
    const outer = open.length > 0 ? open : this.#guessOuterFrames(frames);
    const repaired = this.#tree.pushAll(0, [...outer, sampled.idOf(CUT_NAME, null, NODE_OWNER), ...frames]);
    return { stack: repaired, isGuess: open.length === 0 };
  }
}

export function stackSamples(raw: RawSamples, startUs: number, shiftUs: number, context: StackContext): ThreadStacks {
  const namer = new StackNamer(raw, context);
  const { tree, walked } = namer;
  const repairer = new CutRepairer(tree, context);
  const endUs = raw.runs.endUs.map((us) => us + shiftUs);
  const lengthUs = endUs.map((us, run) => us - (run > 0 ? endUs[run - 1] : startUs + shiftUs));
  const result: ThreadStacks = { tree, startUs: startUs + shiftUs, endUs, lengthUs, stack: [], part: [], guessedUs: 0 };
  const nodes = raw.runs.node;
  /** What a collection interrupted. */
  let last: { stack: number; part: Part | undefined } = { stack: 0, part: undefined };
  for (let run = 0; run < nodes.length; run++) {
    const node = nodes[run];
    const kind = walked[node]?.kind;
    let part =
      node === PAUSED
        ? undefined
        : node === OWN_WORK
          ? "tickflameMs"
          : node === UNKNOWN
            ? "unknownMs"
            : walked[node].part;
    let stack = 0;
    if (kind === "gc") {
      if (last.part === "tickflameMs" && isOwnWorkNext(nodes, walked, run)) part = last.part;
      else stack = tree.push(last.stack, context.sampled.idOf(GC_NAME, null, NODE_OWNER));
    } else if (kind === "outside" && isUnreadStack(raw, walked, run)) {
      ({ stack, part } = last);
    } else if (node > 0 && part !== "tickflameMs" && part !== "idleMs") {
      stack = namer.stackOf(node);
      if (namer.isCut(node)) {
        const repaired = repairer.repair(stack, endUs[run] - lengthUs[run] / 2);
        if (repaired.isGuess) result.guessedUs += lengthUs[run];
        stack = repaired.stack;
      } else if (kind !== "outside") {
        repairer.noteWhole(stack);
      }
    }
    // The probes are most of our samples in a hot program, and leave it where it was.
    if (kind !== "gc")
      last = {
        stack: part === "tickflameMs" ? last.stack : kind === "outside" && stack !== last.stack ? 0 : stack,
        part,
      };
    result.stack.push(stack);
    result.part.push(part);
  }
  return result;
}

/** After a collection, which a save of the samples may have cut in two. */
function isOwnWorkNext(nodes: number[], walked: Walked[], run: number): boolean {
  while (walked[nodes[run]]?.kind === "gc" || nodes[run] === OWN_WORK) run++;
  return walked[nodes[run]]?.part === "tickflameMs";
}

/** A lone sample with no stack, between two that have the same outermost frame, is one that V8 failed to read. */
function isUnreadStack({ runs, intervalUs }: RawSamples, walked: Walked[], run: number): boolean {
  const [before, after] = [walked[runs.node[run - 1]], walked[runs.node[run + 1]]];
  const isLone = runs.endUs[run] - runs.endUs[run - 1] < 2 * intervalUs;
  return isLone && before !== undefined && before.depth > 1 && before.root === after?.root;
}
