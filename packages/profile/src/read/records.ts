import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { FILE_HEADER_BYTES, MAGIC, RECORD_HEADER_BYTES, VERSION } from "../journal/format.ts";
import { TickflameError } from "../model/error.ts";

/** Valid only during the visit. A payload is read from disk when it is asked for. */
export interface JournalRecord {
  type: number;
  json<T>(): T;
  /** With `reuse`, the next record overwrites the result, so that a long journal reads in constant memory. */
  numbers(reuse?: boolean): Float64Array;
}

export interface RecordsRead {
  /** Where the last whole record ends. */
  wholeBytes: number;
  torn: boolean;
}

function checkFileHeader(file: string, header: Uint8Array): void {
  if (!MAGIC.startsWith(String.fromCharCode(...header.subarray(0, MAGIC.length)))) {
    throw new TickflameError(`${file} is not a tickflame journal`);
  }
  if (header.length < FILE_HEADER_BYTES) return;
  const version = new DataView(header.buffer).getUint32(MAGIC.length, true);
  if (version > VERSION) {
    throw new TickflameError(
      `${file} has journal format ${version}, from a newer tickflame; this one reads up to ${VERSION}. Upgrade to open it`,
    );
  }
}

/** Visits each whole record of a journal or a snapshot that ends within `limitBytes`. */
export function readRecords(file: string, visit: (record: JournalRecord) => void, limitBytes = Infinity): RecordsRead {
  const descriptor = openSync(file, "r");
  let scratch = new Uint8Array(0);
  function read(position: number, length: number, reuse = false): Uint8Array {
    if (reuse && scratch.length < length) scratch = new Uint8Array(length);
    const bytes = reuse ? scratch.subarray(0, length) : new Uint8Array(length);
    for (let done = 0; done < length;) {
      const count = readSync(descriptor, bytes, done, length - done, position + done);
      if (count === 0) throw new TickflameError(`${file} shrank while it was being read`);
      done += count;
    }
    return bytes;
  }
  try {
    const size = Math.min(fstatSync(descriptor).size, limitBytes);
    checkFileHeader(file, read(0, Math.min(size, FILE_HEADER_BYTES)));
    let position = FILE_HEADER_BYTES;
    while (position + RECORD_HEADER_BYTES <= size) {
      const [type, length] = new Uint32Array(read(position, RECORD_HEADER_BYTES).buffer);
      const start = position + RECORD_HEADER_BYTES;
      // Type 0 is the zeros that a file system can leave at the end of a file after a crash.
      if (type === 0 || start + length > size) break;
      try {
        visit({
          type,
          json: () => JSON.parse(new TextDecoder().decode(read(start, length))),
          numbers: (reuse) => new Float64Array(read(start, length, reuse).buffer, 0, Math.floor(length / 8)),
        });
      } catch (error) {
        if (error instanceof SyntaxError) break;
        throw error;
      }
      position = start + Math.ceil(length / 8) * 8;
    }
    return { wholeBytes: Math.min(position, size), torn: position !== size };
  } finally {
    closeSync(descriptor);
  }
}
