// A snapshot is JSON that may be longer than any string, and nearly all of it is flat arrays of whole numbers.
// They go from the file's bytes straight into typed arrays: a general streaming parser makes an event of each number.
import fs from "node:fs";
import { TickflameError } from "@tickflame/profile";
import { EDGE_TYPES, type HeapGraph, NODE_TYPES, type StringTable } from "./graph.ts";

interface Header {
  node_count: number;
  edge_count: number;
  meta: {
    node_fields: string[];
    node_types: [string[]];
    edge_fields: string[];
    edge_types: [string[]];
    location_fields: string[];
  };
}

type Nodes = Pick<HeapGraph, "nodeCount" | "nodeType" | "nodeName" | "nodeId" | "nodeBytes" | "firstEdge">;
type Edges = Pick<HeapGraph, "edgeType" | "edgeName" | "edgeTarget">;
type Locations = Pick<HeapGraph, "scriptId" | "line" | "column">;

const [QUOTE, ZERO, NINE, BACKSLASH, CLOSE] = Buffer.from('"09\\]');
const RECORDS_PER_BATCH = 8192;

class SnapshotFile {
  readonly #path: string;
  readonly #fd: number;
  readonly #buffer: Buffer;
  #chunk: Buffer = Buffer.alloc(0);
  #offset = 0;
  #position = 0;

  constructor(path: string, chunkBytes: number) {
    this.#path = path;
    this.#fd = fs.openSync(path, "r");
    this.#buffer = Buffer.allocUnsafe(chunkBytes);
  }

  damaged(): Error {
    return new TickflameError(
      `The heap snapshot ${this.#path} is incomplete. Free some space there, or set TMPDIR to a larger disk.`,
    );
  }

  #refill(): void {
    const length = fs.readSync(this.#fd, this.#buffer, 0, this.#buffer.length, this.#position);
    if (length === 0) throw this.damaged();
    this.#position += length;
    this.#chunk = this.#buffer.subarray(0, length);
    this.#offset = 0;
  }

  /** Moves past the next `marker`, and gives what came before it. */
  readUntil(marker: string): string {
    let text = "";
    for (;;) {
      if (this.#offset === this.#chunk.length) this.#refill();
      const found = this.#chunk.indexOf(marker.charCodeAt(marker.length - 1), this.#offset);
      const end = found < 0 ? this.#chunk.length : found + 1;
      text += this.#chunk.toString("latin1", this.#offset, end);
      this.#offset = end;
      if (text.endsWith(marker)) return text.slice(0, -marker.length);
    }
  }

  /** Reads numbers up to the next `]`, and hands them over in batches of whole records. */
  readRecords(width: number, take: (values: Float64Array, length: number) => void): void {
    const batch = new Float64Array(width * RECORDS_PER_BATCH);
    let length = 0;
    let value = 0;
    let inNumber = false;
    for (; ; this.#refill()) {
      const chunk = this.#chunk;
      for (let offset = this.#offset; offset < chunk.length; offset++) {
        const byte = chunk[offset];
        if (byte >= ZERO && byte <= NINE) {
          value = value * 10 + (byte - ZERO);
          inNumber = true;
          continue;
        }
        if (inNumber) batch[length++] = value;
        value = 0;
        inNumber = false;
        if (length === batch.length || byte === CLOSE) {
          take(batch, length);
          length = 0;
        }
        if (byte === CLOSE) {
          this.#offset = offset + 1;
          return;
        }
      }
    }
  }

  /** Reads the array of strings that ends the file, and notes only where each one starts. */
  readStrings(): StringTable {
    let position = this.#position - this.#chunk.length + this.#offset;
    const bytes = Buffer.allocUnsafe(fs.fstatSync(this.#fd).size - position);
    for (let filled = 0, length = 0; filled < bytes.length; filled += length, position += length) {
      length = fs.readSync(this.#fd, bytes, filled, Math.min(bytes.length - filled, 2 ** 30), position);
      if (length === 0) throw this.damaged();
    }
    const endOf = (start: number): number => {
      let end = start + 1;
      while (end < bytes.length && bytes[end] !== QUOTE) end += bytes[end] === BACKSLASH ? 2 : 1;
      return end;
    };
    const starts: number[] = [];
    for (let offset = 0; bytes[offset] !== CLOSE; offset++) {
      if (offset >= bytes.length) throw this.damaged();
      if (bytes[offset] !== QUOTE) continue;
      starts.push(offset);
      offset = endOf(offset);
    }
    return {
      length: starts.length,
      at: (index) => JSON.parse(bytes.toString("utf8", starts[index], endOf(starts[index]) + 1)),
    };
  }

  close(): void {
    fs.closeSync(this.#fd);
  }
}

function codesOf(names: string[], known: Record<string, number>): Uint8Array {
  return Uint8Array.from(names, (name) => known[name] ?? 0);
}

function readNodes(file: SnapshotFile, { meta, node_count: nodeCount }: Header): Nodes {
  const width = meta.node_fields.length;
  const [type, name, id, size, edges] = ["type", "name", "id", "self_size", "edge_count"].map((field) =>
    meta.node_fields.indexOf(field),
  );
  const types = codesOf(meta.node_types[0], NODE_TYPES);
  const nodeType = new Uint8Array(nodeCount);
  const nodeName = new Uint32Array(nodeCount);
  const nodeId = new Uint32Array(nodeCount);
  const nodeBytes = new Float64Array(nodeCount);
  const firstEdge = new Uint32Array(nodeCount + 1);
  let node = 0;
  file.readRecords(width, (values, length) => {
    for (let at = 0; at < length; at += width, node++) {
      nodeType[node] = types[values[at + type]];
      nodeName[node] = values[at + name];
      nodeId[node] = values[at + id];
      nodeBytes[node] = values[at + size];
      firstEdge[node + 1] = firstEdge[node] + values[at + edges];
    }
  });
  if (node !== nodeCount) throw file.damaged();
  return { nodeCount, nodeType, nodeName, nodeId, nodeBytes, firstEdge };
}

function readEdges(file: SnapshotFile, { meta, edge_count: edgeCount }: Header): Edges {
  const width = meta.edge_fields.length;
  const nodeWidth = meta.node_fields.length;
  const [type, name, target] = ["type", "name_or_index", "to_node"].map((field) => meta.edge_fields.indexOf(field));
  const types = codesOf(meta.edge_types[0], EDGE_TYPES);
  const edgeType = new Uint8Array(edgeCount);
  const edgeName = new Uint32Array(edgeCount);
  const edgeTarget = new Uint32Array(edgeCount);
  let edge = 0;
  file.readRecords(width, (values, length) => {
    for (let at = 0; at < length; at += width, edge++) {
      edgeType[edge] = types[values[at + type]];
      edgeName[edge] = values[at + name];
      edgeTarget[edge] = values[at + target] / nodeWidth;
    }
  });
  if (edge !== edgeCount) throw file.damaged();
  return { edgeType, edgeName, edgeTarget };
}

function readLocations(file: SnapshotFile, { meta, node_count: nodeCount }: Header): Locations {
  const width = meta.location_fields.length;
  const [object, script, row, offset] = ["object_index", "script_id", "line", "column"].map((field) =>
    meta.location_fields.indexOf(field),
  );
  const scriptId = new Uint32Array(nodeCount);
  const line = new Uint32Array(nodeCount);
  const column = new Uint32Array(nodeCount);
  file.readRecords(width, (values, length) => {
    for (let at = 0; at < length; at += width) {
      const node = values[at + object] / meta.node_fields.length;
      scriptId[node] = values[at + script];
      line[node] = values[at + row];
      column[node] = values[at + offset];
    }
  });
  return { scriptId, line, column };
}

/** Reads a `.heapsnapshot` file as V8 writes it, with its sections in V8's order. */
export function readSnapshot(path: string, chunkBytes: number = 2 ** 20): HeapGraph {
  const file = new SnapshotFile(path, chunkBytes);
  try {
    const header: Header = JSON.parse(`${file.readUntil('"nodes":[')}"nodes":[]}`).snapshot;
    const nodes = readNodes(file, header);
    file.readUntil('"edges":[');
    const edges = readEdges(file, header);
    file.readUntil('"locations":[');
    const locations = readLocations(file, header);
    file.readUntil('"strings":[');
    return { ...nodes, ...edges, ...locations, strings: file.readStrings() };
  } finally {
    file.close();
  }
}
