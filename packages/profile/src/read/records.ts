import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { checksum } from "../journal/encode.ts";
import { FILE_HEADER_BYTES, MAGIC, RECORD_HEADER_BYTES, VERSION } from "../journal/format.ts";
import { TickflameError } from "../model/error.ts";

/** Where a record's payload is in its file. */
export interface Extent {
  start: number;
  length: number;
}

/** Its payload is valid only during the visit, so that a long journal reads in constant memory. */
export interface JournalRecord extends Extent {
  type: number;
  payload: Uint8Array;
}

export interface RecordsRead {
  /** Where the last record that is all there ends. */
  wholeBytes: number;
  /** The file ends inside a record. */
  torn: boolean;
  /** Where each damaged stretch starts. */
  damagedAt: number[];
}

/** Format 1's records have only their type and length. */
const FORMAT_1_HEADER_BYTES = 8;
const SCAN_BYTES = 1 << 16;

const padded = (length: number): number => Math.ceil(length / 8) * 8;
const wordsOf = (bytes: Uint8Array): Int32Array => new Int32Array(bytes.buffer, 0, bytes.length >> 2);

export const numbersOf = (bytes: Uint8Array): Float64Array => new Float64Array(bytes.buffer, 0, bytes.length >> 3);

/** Each read overwrites the one before. */
type Read = (start: number, length: number) => Uint8Array;

function withFile<T>(file: string, work: (read: Read, size: number) => T): T {
  const descriptor = openSync(file, "r");
  let scratch = new Uint8Array(0);
  function read(start: number, length: number): Uint8Array {
    if (scratch.length < length) scratch = new Uint8Array(length);
    for (let done = 0; done < length;) {
      const count = readSync(descriptor, scratch, done, length - done, start + done);
      if (count === 0) throw new TickflameError(`${file} shrank while it was being read`);
      done += count;
    }
    return scratch.subarray(0, length);
  }
  try {
    return work(read, fstatSync(descriptor).size);
  } finally {
    closeSync(descriptor);
  }
}

function versionOf(file: string, header: Uint8Array): number {
  if (!MAGIC.startsWith(String.fromCharCode(...header.subarray(0, MAGIC.length)))) {
    throw new TickflameError(`${file} is not a tickflame journal, or its start is damaged`);
  }
  if (header.length < FILE_HEADER_BYTES) return VERSION;
  const version = new DataView(header.buffer).getUint32(MAGIC.length, true);
  if (version <= VERSION) return version;
  throw new TickflameError(
    `${file} has journal format ${version}, from a newer tickflame; this one reads up to ${VERSION}. Upgrade to open it`,
  );
}

function isHeader(words: Int32Array, at: number): boolean {
  return words[at] !== 0 && words[at + 3] === checksum(words, at, at + 3);
}

/** The first record after a damaged header, or undefined if only zeros follow, as a file system leaves after a crash. */
function findNextHeader(read: Read, from: number, size: number): number | undefined {
  let isBlank = true;
  for (let start = from; start + RECORD_HEADER_BYTES <= size; start += SCAN_BYTES) {
    const words = wordsOf(read(start, Math.min(SCAN_BYTES + 8, size - start)));
    for (let at = 0; at + 4 <= words.length; at += 2) if (isHeader(words, at)) return start + 4 * at;
    isBlank &&= words.every((word) => word === 0);
  }
  return isBlank ? undefined : size;
}

/** Visits each whole record of a journal or a snapshot. `visit` returns false for one that makes no sense. */
export function readRecords(file: string, visit: (record: JournalRecord) => boolean): RecordsRead {
  return withFile(file, (read, size) => {
    const hasChecksums = versionOf(file, read(0, Math.min(size, FILE_HEADER_BYTES))) !== 1;
    const headerBytes = hasChecksums ? RECORD_HEADER_BYTES : FORMAT_1_HEADER_BYTES;
    const damagedAt: number[] = [];
    let position = FILE_HEADER_BYTES;
    while (position + headerBytes <= size) {
      const header = wordsOf(read(position, headerBytes));
      const [type, length, sum] = [header[0], header[1] >>> 0, header[2]];
      if (hasChecksums ? !isHeader(header, 0) : type === 0) {
        const next = hasChecksums ? findNextHeader(read, position, size) : undefined;
        if (next === undefined) break;
        damagedAt.push(position);
        position = next;
        continue;
      }
      const start = position + headerBytes;
      const stored = hasChecksums ? padded(length) : length;
      if (start + stored > size) break;
      const bytes = read(start, stored);
      const isWhole = !hasChecksums || checksum(wordsOf(bytes), 0, stored / 4) === sum;
      if (!isWhole || !visit({ type, start, length, payload: bytes.subarray(0, length) })) damagedAt.push(position);
      position = start + padded(length);
    }
    return { wholeBytes: Math.min(position, size), torn: position !== size, damagedAt };
  });
}

/** Reads again the payloads that `readRecords` found whole. */
export function readPayloads(file: string, extents: Extent[], visit: (payload: Uint8Array) => void): void {
  if (extents.length > 0) withFile(file, (read) => extents.forEach(({ start, length }) => visit(read(start, length))));
}
