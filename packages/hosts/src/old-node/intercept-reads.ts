// Gives Node's loader instrumented text when it reads a source file. Every other caller of `fs` gets the file as it is.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { callersOf } from "../loader/caller.ts";
import { modules } from "../loader/node-internals.ts";

export interface ReadListener {
  onStart(filename: string): void;
  rewrite(source: string, filename: string, query: string): string;
  /** Told of a file that the loader read through a function of the program, which must get it as it is. */
  onMissed(filename: string): void;
}

/** How far to look for the loader, behind whatever the program has wrapped around `fs`. */
const WRAPPER_FRAMES = 8;
const NODE_LOADER = /\bnode:internal\/modules\/esm\/load:/;

/** Whether Node has loaded one of its own modules in this thread. */
function hasLoadedInternal(name: string): boolean {
  return (process as unknown as { moduleLoadList: string[] }).moduleLoadList.includes(`NativeModule internal/${name}`);
}

function rewriteBytes(rewrite: ReadListener["rewrite"], bytes: Buffer, url: URL): Buffer {
  const source = bytes.toString();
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
  function isLoading(args: unknown[], callee: () => unknown): args is [URL] {
    if (args.length !== 1 || !(args[0] instanceof URL) || args[0].protocol !== "file:") return false;
    const depth = callersOf(callee, WRAPPER_FRAMES).findIndex((frame) => NODE_LOADER.test(frame));
    if (depth > 0) onMissed(fileURLToPath(args[0]));
    if (depth === 0) onStart(fileURLToPath(args[0]));
    return depth === 0;
  }
  const { readFileSync } = fs;
  const { emitWarning } = process;
  // The loader keeps the `readFileSync` that it finds as it loads, so ours need only be there for that moment.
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
    fs.readFileSync = readFileSync;
    process.emitWarning = emitWarning;
  }
  if (!hasLoadedInternal("modules/esm/load")) return false;

  const original = fs.promises.readFile;
  fs.promises.readFile = function readFile(this: unknown, ...args: unknown[]): Promise<Buffer> {
    const reading: Promise<Buffer> = Reflect.apply(original, this, args);
    return isLoading(args, readFile) ? reading.then((bytes) => rewriteBytes(rewrite, bytes, args[0])) : reading;
  } as typeof original;
  return true;
}
