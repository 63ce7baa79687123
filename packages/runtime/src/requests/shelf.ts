// The requests' records, in memory that the helper shares. Whoever takes a snapshot copies them in. Hold the lock.

const [LENGTH, VERSION] = [0, 1];
const HEADER_BYTES = 8;
export const SHELF_BYTES = 2 ** 23;

export const makeShelf = (): SharedArrayBuffer => new SharedArrayBuffer(HEADER_BYTES + SHELF_BYTES);

/** The records must fit. */
export function putOnShelf(shelf: SharedArrayBuffer, records: Uint8Array[]): void {
  const [header, bytes] = [new Int32Array(shelf, 0, 2), new Uint8Array(shelf, HEADER_BYTES)];
  // A worker can be terminated half-way through.
  header[LENGTH] = 0;
  for (const record of records) {
    bytes.set(record, header[LENGTH]);
    header[LENGTH] += record.length;
  }
  header[VERSION]++;
}

export function copyFromShelf(shelf: SharedArrayBuffer): Uint8Array {
  return new Uint8Array(new Uint8Array(shelf, HEADER_BYTES, new Int32Array(shelf)[LENGTH]));
}

/** Changes whenever the records do. It needs no lock. */
export const versionOf = (shelf: SharedArrayBuffer): number => new Int32Array(shelf)[VERSION];
