// Says what each of V8's frames is, and numbers those that the profile shows.
import { OWN_SCRIPT, RECORDER_SCRIPT, type SampledFrame } from "../journal/samples.ts";
import { GC_NAME, NATIVE_FILE, NODE_PACKAGE, type SampledFunction, TOP_NAME } from "../model/whole-run.ts";
import { originOf } from "../package-of.ts";

export type FrameKind =
  /** All that runs below it is tickflame's. */
  | "own work"
  /** tickflame's, and perhaps on the way to the program's code. */
  | "wrapper"
  | "program"
  /** A regular expression, WebAssembly or `eval`'s code, which is its caller's. */
  | "borrowed"
  | "node api"
  /** Node's internals, and native code. It is shown only where the time is spent in it. */
  | "plumbing"
  | "loader"
  /** Node telling observers of performance entries, which in most programs only we have. */
  | "observer"
  | "idle"
  | "gc"
  /** V8 was in native code with no stack, or couldn't read the stack. */
  | "outside";

export type Owner = Pick<SampledFunction, "file" | "line" | "package" | "origin">;

export const NODE_OWNER: Owner = { file: NATIVE_FILE, line: null, package: NODE_PACKAGE, origin: "builtin" };

const V8_STATES: Record<string, FrameKind | undefined> = { "(idle)": "idle", [GC_NAME]: "gc", "(program)": "outside" };
const LOADER = /^node:internal\/(?:modules\/|bootstrap\/realm$)/;
const INTERNAL = /^node:(?:internal\/|diagnostics_channel$|async_hooks$)/;
const HOOKS =
  /^node:(?:internal\/(?:async_hooks$|promise_hooks$|async_local_storage\/|async_context_frame$)|async_hooks$)/;
/** The functions that instrumenting adds to a file. */
const ADDED = /^cov_[0-9a-z]+_[a-z]\d*$/;

export const isTop = (frame: SampledFrame): boolean => frame[2] === 0 && frame[3] === 0 && frame[0] === "";

/** `followsRequests` is whether we turned on Node's async hooks, whose cost is then ours. */
export function kindOf(frame: SampledFrame, followsRequests: boolean = false): FrameKind {
  const { 0: name, 1: script, 2: line } = frame;
  if (script === RECORDER_SCRIPT) return "own work";
  // A bundle may hold the runtime.
  if (frame[4]?.[1] === OWN_SCRIPT) return "wrapper";
  if (script === OWN_SCRIPT) return isTop(frame) ? "own work" : "wrapper";
  if (script === "node:internal/perf/observe") return "observer";
  if (followsRequests && HOOKS.test(script)) return "wrapper";
  if (script.startsWith("node:"))
    return LOADER.test(script) ? "loader" : INTERNAL.test(script) ? "plumbing" : "node api";
  if (script.startsWith("wasm://")) return "borrowed";
  if (script !== "") return ADDED.test(name) ? "wrapper" : "program";
  if (name.startsWith("RegExp: ") || line >= 0) return "borrowed";
  return (Object.hasOwn(V8_STATES, name) && V8_STATES[name]) || "plumbing";
}

export class SampledFunctions {
  readonly all: SampledFunction[] = [];
  readonly #ids = new Map<string, number>();
  readonly #ownersOfFiles = new Map<string, Owner>();
  readonly #firstId: number;
  readonly #packageOf: (file: string) => string;

  constructor(firstId: number, packageOf: (file: string) => string) {
    this.#firstId = firstId;
    this.#packageOf = packageOf;
  }

  #ownerOfFile(file: string): Owner {
    if (file === "" || file.startsWith("node:")) return { ...NODE_OWNER, file: file || NATIVE_FILE };
    const origin = originOf(file);
    return { file, line: null, package: this.#packageOf(file), origin };
  }

  ownerOf(file: string, line: number | null): Owner {
    let owner = this.#ownersOfFiles.get(file);
    if (!owner) this.#ownersOfFiles.set(file, (owner = this.#ownerOfFile(file)));
    return { ...owner, line };
  }

  idOf(name: string, column: number | null, { file, line, package: packageName, origin }: Owner): number {
    const key = `${line} ${column} ${name}\0${file}\0${packageName}`;
    let id = this.#ids.get(key);
    if (id === undefined) {
      this.#ids.set(key, (id = this.#firstId + this.all.length));
      this.all.push({
        id,
        file,
        name,
        line,
        column,
        package: packageName,
        origin,
        selfMs: 0,
        totalMs: 0,
        longestRunMs: 0,
      });
    }
    return id;
  }

  /** For any kind but `borrowed`. */
  idOfFrame(frame: SampledFrame): number {
    const { 0: name, 1: script, 2: line, 3: column } = frame[4] ?? frame;
    const shown = isTop(frame) ? TOP_NAME : name || "(anonymous)";
    return this.idOf(shown, column < 0 ? null : column, this.ownerOf(script, line < 0 ? null : line + 1));
  }

  idOfBorrowed([name, script]: SampledFrame, caller: Owner): number {
    // A regular expression has no place of its own, and the function that runs it is the place to look.
    const place = name.startsWith("RegExp: ") ? {} : { file: script || "(eval)", line: null };
    return this.idOf(name || "(anonymous)", null, { ...caller, ...place });
  }
}
