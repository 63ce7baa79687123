import zlib from "node:zlib";

/** The magic number, deflate, no flags, no time, and an unknown system. */
const HEADER = Uint8Array.of(0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff);

/**
 * Compresses what `produce` writes, a chunk at a time. Node's gzip stream is asynchronous, and would queue the whole
 * export. Gzipping each chunk on its own would make many members, and browsers read only the first.
 */
export function writeGzipped(
  write: (chunk: Uint8Array) => void,
  produce: (write: (chunk: Uint8Array) => void) => void,
): void {
  let checksum = 0;
  let length = 0;
  write(HEADER);
  produce((chunk) => {
    if (chunk.length === 0) return;
    checksum = zlib.crc32(chunk, checksum);
    length = (length + chunk.length) >>> 0;
    write(zlib.deflateRawSync(chunk, { finishFlush: zlib.constants.Z_SYNC_FLUSH }));
  });
  const trailer = Buffer.alloc(8);
  trailer.writeUInt32LE(checksum, 0);
  trailer.writeUInt32LE(length, 4);
  write(Buffer.concat([zlib.deflateRawSync(""), trailer]));
}
