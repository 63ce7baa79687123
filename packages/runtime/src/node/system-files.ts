// What Linux says of this process under /proc and /sys.
import { closeSync, openSync, readdirSync, readSync } from "node:fs";

/** The first 4 kB. Empty on another system, and where the permission model refuses. */
export function readSystemFile(file: string): string {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, "r");
    const bytes = new Uint8Array(4096);
    return new TextDecoder().decode(bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, null)));
  } catch {
    return "";
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

export function listSystemFolder(folder: string): string[] {
  try {
    return Array.from(readdirSync(folder));
  } catch {
    return [];
  }
}
