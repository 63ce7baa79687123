// File access for code that also runs inside the profiled program. It uses only the `fs` functions that go straight
// to the system, because the others call the ones that the program may have replaced.
import fs from "node:fs";

// Taken before the program can mock them.
const { closeSync, fstatSync, openSync, readSync, renameSync, unlinkSync, writeSync } = fs;
const encoder = new TextEncoder();

type Produce = (write: (chunk: Uint8Array) => void) => void;

export function writeAll(descriptor: number, bytes: Uint8Array): void {
  for (let done = 0; done < bytes.length;) done += writeSync(descriptor, bytes, done, bytes.length - done);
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

/** Readers see the old file or the new one, never a part. */
export function replaceFile(file: string, produce: Produce, mode?: number): void {
  // The first free name, since a random one would draw from a sequence that the program may have seeded.
  let attempt = 0;
  const draft = (): string => `${file}.${process.pid}-${attempt}.tmp`;
  try {
    while (!createFile(draft(), produce, mode)) attempt++;
    renameSync(draft(), file);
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
  replaceFile(file, (write) => write(encoder.encode(text)), mode);
}

/** Returns false if the file exists. */
export function createText(file: string, text: string): boolean {
  return createFile(file, (write) => write(encoder.encode(text)));
}

export function readBytes(file: string): Uint8Array {
  const descriptor = openSync(file, "r");
  try {
    const bytes = new Uint8Array(fstatSync(descriptor).size);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, 0));
  } finally {
    closeSync(descriptor);
  }
}

/** The text of a file's first and last bytes, however large it is. */
export function readEnds(file: string, length: number): [start: string, end: string] {
  const descriptor = openSync(file, "r");
  try {
    const bytes = new Uint8Array(length);
    const textAt = (position: number): string =>
      new TextDecoder().decode(bytes.subarray(0, readSync(descriptor, bytes, 0, length, position)));
    return [textAt(0), textAt(Math.max(fstatSync(descriptor).size - length, 0))];
  } finally {
    closeSync(descriptor);
  }
}

/** Returns undefined if the small file is missing, or isn't JSON, as when another process is just creating it. */
export function readJson<T>(file: string): T | undefined {
  try {
    return JSON.parse(new TextDecoder().decode(readBytes(file)));
  } catch {
    return undefined;
  }
}
