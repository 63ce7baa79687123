// Gives Node's loader instrumented text when it reads a source file. Every other caller of `fs` gets the file as it is.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { callersOf } from "../loader/caller.ts";
import { modules, namedLike } from "../loader/node-internals.ts";

export interface ReadListener {
  onStart(filename: string): void;
  rewrite(source: string, filename: string, query: string): string;
  /** Told of a file that the loader read through a function of the program, with no chance for ours to go in front. */
  onMissed(filename: string): void;
}

/** How far to look for the loader, behind whatever the program has wrapped around `fs`. */
const WRAPPER_FRAMES = 8;
const NODE_LOADER = /\bnode:internal\/modules\/esm\/load:/;

/** Whether Node has loaded one of its own modules in this thread. */
function hasLoadedInternal(name: string): boolean {
  return (process as unknown as { moduleLoadList: string[] }).moduleLoadList.includes(`NativeModule internal/${name}`);
}

/** A function of the program may have given the loader text, or any view of bytes. */
function rewriteBytes(rewrite: ReadListener["rewrite"], bytes: Buffer, url: URL): Buffer {
  if (typeof bytes !== "string" && !ArrayBuffer.isView(bytes)) return bytes;
  const source = (Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes as Uint8Array)).toString();
  const code = rewrite(source, fileURLToPath(url), url.search);
  return code === source ? bytes : Buffer.from(code);
}

/**
 * Instruments ES modules on the Node releases that have no sound `registerHooks`. Their only official way is a hooks
 * thread, which is slow to start, shifts the timing of imports, and never sees what a required ES module imports. Those
 * releases no longer change, so it is safe to know how their loader reads files.
 *
 * @returns False if it is too late for that, or the loader is not the one we know, and only a hooks
 * thread can see every import.
 */
export function interceptNodeReads({ onStart, rewrite, onMissed }: ReadListener): boolean {
  if (hasLoadedInternal("modules/esm/load") || !process.features.require_module) return false;
  /** The URLs that are being read through a function of the program, with one of ours in front. */
  const fronted = new Set<string>();
  function isLoading(args: unknown[], callee: () => unknown): args is [URL] {
    if (args.length !== 1 || !(args[0] instanceof URL) || args[0].protocol !== "file:") return false;
    const depth = callersOf(callee, WRAPPER_FRAMES).findIndex((frame) => NODE_LOADER.test(frame));
    if (depth > 0 && !fronted.has(args[0].href)) onMissed(fileURLToPath(args[0]));
    if (depth === 0) onStart(fileURLToPath(args[0]));
    return depth === 0;
  }
  const original = fs.promises.readFile;
  const ours = function readFile(this: unknown, ...args: unknown[]): Promise<Buffer> {
    const reading: Promise<Buffer> = Reflect.apply(original, this, args);
    return isLoading(args, readFile) ? reading.then((bytes) => rewriteBytes(rewrite, bytes, args[0])) : reading;
  } as typeof original;

  let isStarted = false;
  let front: { value: unknown; theirs: PropertyDescriptor } | undefined;
  /**
   * If the program has put its own function in place of ours, that must get the file, and the loader our text. So one
   * more goes in front of it, for the few microtasks between resolving a file and reading it.
   */
  function standInFront(): void {
    const theirs = Object.getOwnPropertyDescriptor(fs.promises, "readFile");
    const read = fs.promises.readFile;
    if (front && read === front.value) return leaveLater();
    if (read === ours || typeof read !== "function" || !theirs) return;
    function apply(target: typeof read, self: unknown, args: unknown[]): unknown {
      if (!isLoading(args, apply as () => unknown)) return Reflect.apply(target, self, args);
      fronted.add(args[0].href);
      return Promise.resolve<Buffer>(Reflect.apply(target, self, args as unknown[])).then((bytes) => {
        fronted.delete(args[0].href);
        return rewriteBytes(rewrite, bytes, args[0]);
      });
    }
    front = { value: new Proxy(read, { apply }), theirs };
    Reflect.defineProperty(fs.promises, "readFile", { value: front.value, writable: true });
    leaveLater();
  }

  let resolutions = 0;
  function leaveLater(): void {
    const latest = ++resolutions;
    function leave(): void {
      if (latest !== resolutions || fs.promises.readFile !== front?.value) return;
      Reflect.defineProperty(fs.promises, "readFile", front!.theirs);
    }
    // From a microtask, the next tick comes once all of them have run.
    void Promise.resolve().then(() => nextTick(leave));
  }

  const { readFileSync, realpathSync } = fs;
  const { emitWarning, nextTick } = process;
  // The loader keeps the functions that it finds as it loads, so ours need only be there for that moment.
  fs.realpathSync = new Proxy(realpathSync, {
    // V8 looks this up just before each call, and then no frame of ours is in an error's stack.
    get apply() {
      if (isStarted) standInFront();
      return undefined;
    },
  });
  fs.readFileSync = function readForLoader(...args: unknown[]): Buffer {
    const bytes: Buffer = Reflect.apply(readFileSync, fs, args);
    return isLoading(args, readForLoader) ? rewriteBytes(rewrite, bytes, args[0]) : bytes;
  } as typeof readFileSync;
  process.emitWarning = () => {};
  try {
    const filename = path.join(__dirname, "start-loader.mjs");
    new modules(filename)._compile('import "node:path";', filename, "module");
  } catch {
    return false;
  } finally {
    Object.assign(fs, { readFileSync, realpathSync });
    process.emitWarning = emitWarning;
  }
  if (!hasLoadedInternal("modules/esm/load")) return false;

  fs.promises.readFile = namedLike(original, ours);
  return (isStarted = true);
}
