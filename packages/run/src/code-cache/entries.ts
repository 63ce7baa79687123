// The bytecode of our own bundles on disk. It is only ever a shortcut: any failure reads as a miss.
import fs from "node:fs";
import path from "node:path";
import v8 from "node:v8";
import zlib from "node:zlib";

/** The body of a function. */
export interface OwnCode {
  filename: string;
  parameters: string[];
  source: string;
}

/** Makes the function in a context, or in this one. */
export type Prepared = (context?: object) => Function;

/** A bundle gets this as `__tickflamePrepare__`. It gives undefined if the cache doesn't have the code. */
export type Prepare = (code: OwnCode) => Prepared | undefined;

/** By file name: the bytecode of a bundle, and of the parts that it holds as text. */
export type Entry = Record<string, Uint8Array | undefined>;

const CHECKSUM_BYTES = 4;

/** Inside the package, so that it is trusted as the package is, and goes when that does. V8's tag covers its flags. */
export function cacheFolder(dist: string): string {
  return path.join(
    dist,
    "../node_modules/.cache/tickflame/code",
    `${process.version}-${process.arch}-${v8.cachedDataVersionTag()}`,
  );
}

export const entryFile = (dist: string, { filename }: OwnCode): string =>
  path.join(cacheFolder(dist), `${path.basename(filename)}.bin`);

export const isCacheOff = (): boolean => process.env.NODE_DISABLE_COMPILE_CACHE !== undefined;

export function readBundle(dist: string, name: string): OwnCode {
  const filename = path.join(dist, name);
  const parameters = ["exports", "require", "module", "__filename", "__dirname", "__tickflamePrepare__"];
  return { filename, parameters, source: fs.readFileSync(filename, "utf8") };
}

export const asScript = ({ parameters, source }: OwnCode): string => `(function(${parameters}){${source}\n})`;

/** V8 checks only the length of the source, and crashes on damaged bytecode. */
function checksum({ filename, source }: OwnCode, stored: Uint8Array): number {
  return zlib.crc32(stored, zlib.crc32(source, zlib.crc32(filename)));
}

/** A checksum, a line of JSON with each name and length, and the bytecode. */
export function encodeEntry(bundle: OwnCode, codes: [filename: string, bytecode: Uint8Array][]): Uint8Array {
  const index = JSON.stringify(codes.map(([filename, { length }]) => [filename, length]));
  const stored = Buffer.concat([Buffer.from(`${index}\n`), ...codes.map(([, bytecode]) => bytecode)]);
  const head = Buffer.alloc(CHECKSUM_BYTES);
  head.writeUInt32LE(checksum(bundle, stored));
  return Buffer.concat([head, stored]);
}

/** V8 charges an ordinary buffer to the program's heap, which then collects early. */
function readShared(file: string): Buffer {
  const descriptor = fs.openSync(file, "r");
  try {
    const bytes = Buffer.from(new SharedArrayBuffer(fs.fstatSync(descriptor).size));
    return bytes.subarray(0, fs.readSync(descriptor, bytes));
  } finally {
    fs.closeSync(descriptor);
  }
}

export function readEntry(dist: string, bundle: OwnCode): Entry | undefined {
  try {
    const bytes = readShared(entryFile(dist, bundle));
    const stored = bytes.subarray(CHECKSUM_BYTES);
    if (checksum(bundle, stored) !== bytes.readUInt32LE()) return undefined;
    let end = stored.indexOf("\n") + 1;
    const index: [string, number][] = JSON.parse(stored.toString("utf8", 0, end));
    return Object.fromEntries(index.map(([filename, length]) => [filename, stored.subarray(end, (end += length))]));
  } catch {
    return undefined;
  }
}
