// Gives a loader instrumented text when it reads a source file. Every other caller of `fs` gets the file as it is.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { hasLoadedInternal, modules } from "./node-internals.ts";

type Rewrite = (source: string, filename: string) => string;

const NODE_LOADER = /\bnode:internal\/modules\/esm\/load:/;
export const IN_TSX = /[\\/]tsx[\\/]dist[\\/]/;

/** The stack frame that called `callee`, as text. */
function callerOf(callee: (...args: never[]) => unknown): string {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder = { stack: "" };
  // Reflect.set doesn't throw where Error is frozen. The default trace then serves as well.
  Reflect.set(Error, "prepareStackTrace", undefined);
  Reflect.set(Error, "stackTraceLimit", 1);
  Error.captureStackTrace(holder, callee);
  const frame = holder.stack.split("\n")[1] ?? "";
  Reflect.set(Error, "prepareStackTrace", prepareStackTrace);
  Reflect.set(Error, "stackTraceLimit", stackTraceLimit);
  return frame;
}

function rewriteBytes(rewrite: Rewrite, bytes: Buffer, url: URL): Buffer {
  const source = bytes.toString();
  const code = rewrite(source, fileURLToPath(url));
  return code === source ? bytes : Buffer.from(code);
}

/**
 * Instruments ES modules on the Node releases that have no sound `registerHooks`. Their only official way is a hooks
 * thread, which is slow to start, shifts the timing of imports, and never sees what a required ES module imports. Those
 * releases no longer change, so it is safe to know how their loader reads files.
 *
 * @returns False if it is too late for that, and only a hooks thread can see every import.
 */
export function interceptNodeReads(rewrite: Rewrite): boolean {
  if (hasLoadedInternal("modules/esm/load") || !process.features.require_module) return false;
  const isLoading = (args: unknown[], callee: () => unknown): args is [URL] =>
    args.length === 1 && args[0] instanceof URL && NODE_LOADER.test(callerOf(callee));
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
  } finally {
    fs.readFileSync = readFileSync;
    process.emitWarning = emitWarning;
  }

  const original = fs.promises.readFile;
  fs.promises.readFile = function readFile(this: unknown, ...args: unknown[]): Promise<Buffer> {
    const reading: Promise<Buffer> = Reflect.apply(original, this, args);
    return isLoading(args, readFile) ? reading.then((bytes) => rewriteBytes(rewrite, bytes, args[0])) : reading;
  } as typeof original;
  return true;
}

/**
 * tsx reads CommonJS files itself, past every hook. Instrumenting what it reads, and not what it makes of that, keeps
 * the names that the source has, and leaves esbuild's helpers out of the recording.
 */
export function interceptTsxReads(rewrite: Rewrite): void {
  const original = fs.readFileSync;
  fs.readFileSync = function readFileSync(this: unknown, file: unknown, ...rest: unknown[]): string {
    const text: string = Reflect.apply(original, this, [file, ...rest]);
    const filename = file instanceof URL && file.protocol === "file:" ? fileURLToPath(file) : file;
    const isSource = typeof filename === "string" && typeof text === "string" && /\.[cm]?[jt]sx?$/.test(filename);
    return isSource && IN_TSX.test(callerOf(readFileSync)) ? rewrite(text, filename) : text;
  } as typeof original;
  syncBuiltinESMExports();
}
