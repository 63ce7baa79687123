import { FILE_HEADER_BYTES, MAGIC, RECORD_HEADER_BYTES, VERSION } from "./format.ts";

export function encodeFileHeader(): Uint8Array {
  const bytes = new Uint8Array(FILE_HEADER_BYTES);
  bytes.set(new TextEncoder().encode(MAGIC));
  new DataView(bytes.buffer).setUint32(MAGIC.length, VERSION, true);
  return bytes;
}

/** A record with room for its payload, which starts at `RECORD_HEADER_BYTES`. */
export function allocateRecord(type: number, payloadBytes: number): Uint8Array {
  const bytes = new Uint8Array(RECORD_HEADER_BYTES + Math.ceil(payloadBytes / 8) * 8);
  const header = new DataView(bytes.buffer);
  header.setUint32(0, type, true);
  header.setUint32(4, payloadBytes, true);
  return bytes;
}

export function encodeText(type: number, json: string): Uint8Array {
  const payload = new TextEncoder().encode(json);
  const bytes = allocateRecord(type, payload.length);
  bytes.set(payload, RECORD_HEADER_BYTES);
  return bytes;
}

/** The numbers of all `parts`, in one record. */
export function encodeNumbers(type: number, ...parts: ArrayLike<number>[]): Uint8Array {
  const bytes = allocateRecord(type, 8 * parts.reduce((sum, part) => sum + part.length, 0));
  const numbers = new Float64Array(bytes.buffer, RECORD_HEADER_BYTES);
  let at = 0;
  for (const part of parts) {
    numbers.set(part, at);
    at += part.length;
  }
  return bytes;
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
