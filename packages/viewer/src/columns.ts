// Call paths, slices and spans as variable-length integers, with times in whole nanoseconds. A slice takes about
// five bytes once gzipped, which keeps a page with a million of them small enough to mail.
import type { CallPaths } from "@tickflame/profile/model";
import type { ThreadColumns, Trees } from "./page-data.ts";

const NS_PER_US = 1000;
const MAX_INTEGER_BYTES = 10;

class Writer {
  bytes = new Uint8Array(1 << 16);
  length = 0;

  /** The first byte holds the sign and six bits. Division stands in for shifts, which stop at 32 bits. */
  integer(value: number): void {
    if (this.length + MAX_INTEGER_BYTES > this.bytes.length) {
      const larger = new Uint8Array(this.bytes.length * 2);
      larger.set(this.bytes);
      this.bytes = larger;
    }
    const size = Math.abs(value);
    let byte = (size & 63) | (value < 0 ? 64 : 0);
    for (let rest = Math.floor(size / 64); rest > 0; rest = Math.floor(rest / 128)) {
      this.bytes[this.length++] = byte | 128;
      byte = rest & 127;
    }
    this.bytes[this.length++] = byte;
  }

  column(values: ArrayLike<number>, length: number, scale = 1): void {
    for (let i = 0; i < length; i++) this.integer(Math.round(values[i] * scale));
  }

  paths({ length, parent, functionId, selfUs, cutUs }: CallPaths): void {
    for (const values of [parent, functionId]) this.column(values, length);
    for (const values of [selfUs, cutUs]) this.column(values, length, NS_PER_US);
  }

  trees({ paths, asyncPaths }: Trees): void {
    this.column([paths.length, asyncPaths?.length ?? 0], 2);
    this.paths(paths);
    if (!asyncPaths) return;
    this.paths(asyncPaths);
    this.column(asyncPaths.calls!, asyncPaths.length);
  }

  /** Ends are rounded, not durations, so that what nested still nests. */
  intervals({ startUs, endUs, length }: { startUs: Float64Array; endUs: Float64Array; length: number }): void {
    for (let i = 0, previousNs = 0; i < length; i++) {
      const startNs = Math.round(startUs[i] * NS_PER_US);
      this.integer(startNs - previousNs);
      this.integer(Math.round(endUs[i] * NS_PER_US) - startNs);
      previousNs = startNs;
    }
  }
}

class Reader {
  readonly bytes: Uint8Array;
  offset = 0;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
  }

  integer(): number {
    const first = this.bytes[this.offset++];
    let size = first & 63;
    for (let byte = first, weight = 64; byte & 128; weight *= 128) {
      byte = this.bytes[this.offset++];
      size += (byte & 127) * weight;
    }
    return first & 64 ? -size : size;
  }

  column<Column extends Int32Array | Float64Array | Uint16Array | Uint8Array>(values: Column, scale = 1): Column {
    for (let i = 0; i < values.length; i++) values[i] = this.integer() / scale;
    return values;
  }

  paths(length: number): CallPaths {
    return {
      length,
      parent: this.column(new Int32Array(length)),
      functionId: this.column(new Int32Array(length)),
      selfUs: this.column(new Float64Array(length), NS_PER_US),
      cutUs: this.column(new Float64Array(length), NS_PER_US),
    };
  }

  trees(): Trees {
    const [length, asyncLength] = this.column(new Int32Array(2));
    const paths = this.paths(length);
    if (asyncLength === 0) return { paths, asyncPaths: undefined };
    return { paths, asyncPaths: { ...this.paths(asyncLength), calls: this.column(new Float64Array(asyncLength)) } };
  }

  intervals(length: number): { startUs: Float64Array; endUs: Float64Array } {
    const startUs = new Float64Array(length);
    const endUs = new Float64Array(length);
    for (let i = 0, startNs = 0; i < length; i++) {
      startNs += this.integer();
      startUs[i] = startNs / NS_PER_US;
      endUs[i] = (startNs + this.integer()) / NS_PER_US;
    }
    return { startUs, endUs };
  }
}

export function encodeColumns(threads: ThreadColumns[]): Uint8Array {
  const writer = new Writer();
  writer.integer(threads.length);
  for (const { slices, spans, ...trees } of threads) {
    writer.column([slices.length, spans.length], 2);
    writer.trees(trees);
    writer.intervals(slices);
    for (const values of [slices.functionId, slices.depth, slices.flags]) writer.column(values, slices.length);
    writer.intervals(spans);
    writer.column(spans.runningUs, spans.length, NS_PER_US);
    for (const values of [spans.functionId, spans.id, spans.parentFunctionId, spans.parentId, spans.flags]) {
      writer.column(values, spans.length);
    }
  }
  return writer.bytes.subarray(0, writer.length);
}

export function decodeColumns(bytes: Uint8Array): ThreadColumns[] {
  const reader = new Reader(bytes);
  return Array.from({ length: reader.integer() }, () => {
    const [slices, spans] = reader.column(new Int32Array(2));
    return {
      ...reader.trees(),
      slices: {
        length: slices,
        ...reader.intervals(slices),
        functionId: reader.column(new Int32Array(slices)),
        depth: reader.column(new Uint16Array(slices)),
        flags: reader.column(new Uint8Array(slices)),
      },
      spans: {
        length: spans,
        ...reader.intervals(spans),
        runningUs: reader.column(new Float64Array(spans), NS_PER_US),
        functionId: reader.column(new Int32Array(spans)),
        id: reader.column(new Float64Array(spans)),
        parentFunctionId: reader.column(new Int32Array(spans)),
        parentId: reader.column(new Float64Array(spans)),
        flags: reader.column(new Uint8Array(spans)),
      },
    };
  });
}

export function encodeTrees(sides: [before: Trees, after: Trees]): Uint8Array {
  const writer = new Writer();
  for (const side of sides) writer.trees(side);
  return writer.bytes.subarray(0, writer.length);
}

export function decodeTrees(bytes: Uint8Array): [before: Trees, after: Trees] {
  const reader = new Reader(bytes);
  return [reader.trees(), reader.trees()];
}
