import { FILE_HEADER_BYTES, FILLER, MAGIC, RECORD_HEADER_BYTES, VERSION } from "./format.ts";
import type { Row, RowLayout } from "./rows.ts";

const { imul } = Math;

/** Each step can be undone, so a change to any one word always changes the result. */
export function checksum(words: Int32Array, from: number, to: number): number {
  let sum = to - from;
  for (let index = from; index < to; index++) {
    sum = imul(sum ^ words[index], 0x9e3779b1);
    sum ^= sum >>> 15;
  }
  return sum;
}

export function encodeFileHeader(): Uint8Array {
  const bytes = new Uint8Array(FILE_HEADER_BYTES);
  bytes.set(new TextEncoder().encode(MAGIC));
  bytes[MAGIC.length] = VERSION;
  return bytes;
}

/** `fill` writes the payload into the buffer, from `RECORD_HEADER_BYTES` on. */
function encodeRecord(type: number, payloadBytes: number, fill: (buffer: ArrayBuffer) => void): Uint8Array {
  const words = new Int32Array(RECORD_HEADER_BYTES / 4 + Math.ceil(payloadBytes / 8) * 2);
  fill(words.buffer);
  words.set([type, payloadBytes, checksum(words, RECORD_HEADER_BYTES / 4, words.length)]);
  words[3] = checksum(words, 0, 3);
  return new Uint8Array(words.buffer);
}

export function encodeText(type: number, json: string): Uint8Array {
  const payload = new TextEncoder().encode(json);
  return encodeRecord(type, payload.length, (buffer) => new Uint8Array(buffer).set(payload, RECORD_HEADER_BYTES));
}

export function encodeFiller(recordBytes: number): Uint8Array {
  return encodeRecord(FILLER, recordBytes - RECORD_HEADER_BYTES, () => {});
}

/** The numbers of all `parts`, in one record. `amend` may change the record's copy of them. */
export function encodeNumbers(
  type: number,
  parts: ArrayLike<number>[],
  amend?: (numbers: Float64Array) => void,
): Uint8Array {
  return encodeRecord(type, 8 * parts.reduce((sum, part) => sum + part.length, 0), (buffer) => {
    const numbers = new Float64Array(buffer, RECORD_HEADER_BYTES);
    let at = 0;
    for (const part of parts) {
      numbers.set(part, at);
      at += part.length;
    }
    amend?.(numbers);
  });
}

export function flattenRows<Layout extends RowLayout>({ width, at }: Layout, rows: Row<Layout>[]): Float64Array {
  const numbers = new Float64Array(width * rows.length);
  for (const field of Object.keys(at)) rows.forEach((row, index) => (numbers[index * width + at[field]] = row[field]));
  return numbers;
}

export function encodeRows<Layout extends RowLayout>(layout: Layout, rows: Row<Layout>[]): Uint8Array {
  return encodeNumbers(layout.recordType, [flattenRows(layout, rows)]);
}

export function joinRecords(records: Uint8Array[]): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(records.reduce((sum, record) => sum + record.length, 0));
  let at = 0;
  for (const record of records) {
    bytes.set(record, at);
    at += record.length;
  }
  return bytes;
}
