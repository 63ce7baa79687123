// Short texts that change when a file does.
import { createHash } from "node:crypto";
import fs from "node:fs";

/** Changes whenever a source does, even if its modification time is put back. */
export function sourceStamp(file: string): string {
  try {
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    return stats ? `${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` : "missing";
  } catch {
    return "unreadable";
  }
}

export function stampsHold(stamps: Record<string, string> | undefined): boolean {
  return !stamps || Object.entries(stamps).every(([file, stamp]) => sourceStamp(file) === stamp);
}

export function outputStamp(file: string): string | undefined {
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  return stats && `${stats.size}:${stats.mtimeMs}:${stats.mode}`;
}

export function parseOutputStamp(stamp: string): { size: number; mtimeMs: number } {
  const [size, mtimeMs] = stamp.split(":").map(Number);
  return { size, mtimeMs };
}

/** A copied file may be larger than a buffer can be. */
const chunk = Buffer.allocUnsafe(1 << 16);

/** Of the content alone, so it outlives a copy of the whole folder. Undefined if nothing is there. */
export function outputDigest(file: string): string | undefined {
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) return stats && (stats.isSymbolicLink() ? `link ${fs.readlinkSync(file)}` : "not a file");
  const hash = createHash("sha256");
  const descriptor = fs.openSync(file, "r");
  try {
    for (let bytes; (bytes = fs.readSync(descriptor, chunk)) > 0;) hash.update(chunk.subarray(0, bytes));
  } finally {
    fs.closeSync(descriptor);
  }
  return hash.digest("base64url").slice(0, 16);
}
