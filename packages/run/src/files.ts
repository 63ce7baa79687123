// File access for code that also runs inside the profiled program. It uses only the `fs` functions that go straight
// to the system, because the others call the ones that the program may have replaced.
import fs from "node:fs";

// Taken before the program can mock them.
const { closeSync, fstatSync, openSync, readSync, renameSync, unlinkSync, writeSync } = fs;
const encode = TextEncoder.prototype.encode.bind(new TextEncoder());
const decode = TextDecoder.prototype.decode.bind(new TextDecoder());
const Bytes = Uint8Array;

type Produce = (write: (chunk: Uint8Array) => void) => void;

/** Windows refuses to replace a file while a scanner, an indexer or a reader has it open. */
const HELD_OPEN = ["EPERM", "EACCES", "EBUSY"];
const RENAME_WAITS_MS = [5, 20, 75, 200];

export function writeAll(descriptor: number, bytes: Uint8Array, position?: number): void {
  for (let done = 0; done < bytes.length;) {
    done += writeSync(descriptor, bytes, done, bytes.length - done, position === undefined ? null : position + done);
  }
}

/** Returns false if the file exists. */
function createFile(file: string, produce: Produce, mode?: number): boolean {
  let descriptor: number;
  try {
    descriptor = openSync(file, "wx", mode);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
  try {
    produce((chunk) => writeAll(descriptor, chunk));
  } finally {
    closeSync(descriptor);
  }
  return true;
}

function renamePatiently(from: string, to: string): void {
  for (let round = 0; ; round++) {
    try {
      return renameSync(from, to);
    } catch (error) {
      if (round === RENAME_WAITS_MS.length || !HELD_OPEN.includes((error as NodeJS.ErrnoException).code!)) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RENAME_WAITS_MS[round]);
    }
  }
}

/** Readers see the old file or the new one, never a part. */
export function replaceFile(file: string, produce: Produce, mode?: number): void {
  replaceBy(renamePatiently, file, produce, mode);
}

/** For a caller that can't wait, and has another way. */
export function replaceFileAtOnce(file: string, produce: Produce): void {
  replaceBy(renameSync, file, produce);
}

function replaceBy(rename: (from: string, to: string) => void, file: string, produce: Produce, mode?: number): void {
  // The first free name, since a random one would draw from a sequence that the program may have seeded.
  let attempt = 0;
  const draft = (): string => `${file}.${process.pid}-${attempt}.tmp`;
  try {
    while (!createFile(draft(), produce, mode)) attempt++;
    rename(draft(), file);
  } catch (error) {
    try {
      unlinkSync(draft());
    } catch {
      // It was never made.
    }
    throw error;
  }
}

export function replaceText(file: string, text: string, mode?: number): void {
  replaceFile(file, (write) => write(encode(text)), mode);
}

/** Returns false if the file exists. */
export function createText(file: string, text: string): boolean {
  return createFile(file, (write) => write(encode(text)));
}

export function readOpenFile(descriptor: number): Uint8Array {
  const bytes = new Bytes(fstatSync(descriptor).size);
  return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, 0));
}

export function readBytes(file: string): Uint8Array {
  const descriptor = openSync(file, "r");
  try {
    return readOpenFile(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** For a large file this takes half as long as `readFileSync` does. */
export function readText(file: string): string {
  return decode(readBytes(file));
}

/** The text of a file's first and last bytes, however large it is. */
export function readEnds(file: string, length: number): [start: string, end: string] {
  const descriptor = openSync(file, "r");
  try {
    const bytes = new Bytes(length);
    const textAt = (position: number): string =>
      decode(bytes.subarray(0, readSync(descriptor, bytes, 0, length, position)));
    return [textAt(0), textAt(Math.max(fstatSync(descriptor).size - length, 0))];
  } finally {
    closeSync(descriptor);
  }
}

/** Returns undefined if the small file is missing, or isn't JSON, as when another process is just creating it. */
export function readJson<T>(file: string): T | undefined {
  try {
    return JSON.parse(readText(file));
  } catch {
    return undefined;
  }
}
