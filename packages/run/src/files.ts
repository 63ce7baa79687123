// File access for code that also runs inside the profiled program. It uses only the `fs` functions that go straight
// to the system, because the others call the ones that the program may have replaced.
import { closeSync, fstatSync, openSync, readSync, renameSync, unlinkSync, writeSync } from "node:fs";

export function writeAll(descriptor: number, bytes: Uint8Array): void {
  for (let done = 0; done < bytes.length;) done += writeSync(descriptor, bytes, done, bytes.length - done);
}

function writeFile(file: string, flags: string, produce: (write: (chunk: Uint8Array) => void) => void): void {
  const descriptor = openSync(file, flags);
  try {
    produce((chunk) => writeAll(descriptor, chunk));
  } finally {
    closeSync(descriptor);
  }
}

/** Readers see the old file or the new one, never a part. */
export function replaceFile(file: string, produce: (write: (chunk: Uint8Array) => void) => void): void {
  const temporary = `${file}.${Math.random().toString(36).slice(2)}.tmp`;
  try {
    writeFile(temporary, "wx", produce);
    renameSync(temporary, file);
  } catch (error) {
    try {
      unlinkSync(temporary);
    } catch {
      // It was never made.
    }
    throw error;
  }
}

export function replaceText(file: string, text: string): void {
  replaceFile(file, (write) => write(new TextEncoder().encode(text)));
}

/** Returns false if the file exists. */
export function createText(file: string, text: string): boolean {
  try {
    writeFile(file, "wx", (write) => write(new TextEncoder().encode(text)));
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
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

/** Returns undefined if the small file is missing, or isn't JSON, as when another process is just creating it. */
export function readJson<T>(file: string): T | undefined {
  try {
    return JSON.parse(new TextDecoder().decode(readBytes(file)));
  } catch {
    return undefined;
  }
}
