// Programs fake, patch and freeze the built-ins, and change directory. So what the runtime needs is captured as it
// loads, and all of its code that isn't a probe runs in a realm of its own, with built-ins that nobody else can reach.
import type { Prepared } from "@tickflame/run/code-cache/load";
import { realmCode } from "../parts.ts";
import { otherRuntime } from "./other-runtimes.ts";

export interface Realm {
  /** The program's global object. */
  programGlobal: typeof globalThis;
  startFolder: string;
  /** When the process started, on the machine's monotonic clock. */
  originUs: number;
  wallOriginMs: number;
  /** Runs a CommonJS module in a new realm. */
  evaluate<Exports>(source: string, prepared?: Prepared): Exports;
}

/** Only functions that call the system directly: `writeFileSync`, say, goes through the patchable `fs.openSync`. */
const FILE_FUNCTIONS = [
  "closeSync",
  "existsSync",
  "fstatSync",
  "ftruncateSync",
  "mkdirSync",
  "openSync",
  "readSync",
  "readdirSync",
  "renameSync",
  "statSync",
  "unlinkSync",
  "writeSync",
] as const;

function currentFolder(): string {
  try {
    return process.cwd();
  } catch {
    // The folder has been deleted. Writing there fails later, with a message.
    return process.env.PWD ?? "/";
  }
}

/** Node's own `path.join` calls the program's `Array.prototype.push`. */
function joinWith({ normalize, sep }: typeof import("node:path")): (...parts: string[]) => string {
  return (...parts) => {
    let joined = "";
    for (let index = 0; index < parts.length; index++) {
      if (parts[index] !== "") joined += (joined === "" || joined === sep ? "" : sep) + parts[index];
    }
    return normalize(joined);
  };
}

export function captureRealm(): Realm {
  const load = process.getBuiltinModule;
  const { createContext, compileFunction, constants } = load("node:vm");
  const { performance } = load("node:perf_hooks");
  const { TextDecoder, TextEncoder } = load("node:util");
  const fs = load("node:fs");
  const path = load("node:path");
  const captured: Record<string, unknown> = {
    "node:fs": Object.fromEntries(FILE_FUNCTIONS.map((name) => [name, fs[name]])),
    "node:path": { ...path, join: joinWith(path) },
  };
  const realProcess = process;
  const [seconds, nanoseconds] = process.hrtime();
  return {
    programGlobal: globalThis,
    startFolder: currentFolder(),
    // Only Node's `hrtime` is the machine's.
    originUs: otherRuntime ? performance.timeOrigin * 1e3 : seconds * 1e6 + nanoseconds / 1e3 - performance.now() * 1e3,
    wallOriginMs: performance.timeOrigin,
    evaluate<Exports>(source: string, prepared?: Prepared): Exports {
      // Bun 1.3 and Deno 2.5 have the constant, and can't use it.
      const parsingContext = createContext(otherRuntime ? undefined : constants.DONT_CONTEXTIFY);
      const { filename, parameters } = realmCode(source);
      const module = { exports: {} as Exports };
      const require = (name: string): unknown => captured[name] ?? load(name);
      const run = prepared?.(parsingContext) ?? compileFunction(source, parameters, { parsingContext, filename });
      run(module, require, realProcess, TextEncoder, TextDecoder);
      return module.exports;
    },
  };
}
