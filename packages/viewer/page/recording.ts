import { type KeptRequest, printable, type Stall } from "@tickflame/profile/model";
import { decodeColumns, decodeTrees } from "../src/columns.ts";
import {
  type Change,
  COLUMNS_BLOCK,
  COMPARED_BLOCK,
  PACKED_TYPE,
  type PageData,
  type PageThread,
  PROFILE_BLOCK,
  type ThreadColumns,
  type Trees,
} from "../src/page-data.ts";
import { type AllocationSite, listAllocationSites } from "./allocation-sites.ts";
import { type Code, isSampled, selfMsOf } from "./code.ts";
import { assignColours } from "./palette.ts";

export interface Thread extends PageThread, ThreadColumns {
  title: string;
}

export interface Recording extends PageData {
  threads: Thread[];
  /** By frame id. */
  code: Code[];
  /** The same, and then what only the first run of a comparison has. */
  allCode: Code[];
  /** By frame id. Empty unless the page is a comparison. */
  changeOf: Map<number, Change>;
  /** Only in a comparison of times. */
  compared?: [before: Trees, after: Trees];
  /** Without the sampled functions that have no time. */
  ran: Code[];
  /** By frame id. Empty in a run without the sampler. */
  packages: string[];
  /** By frame id: an index into the palette. */
  colours: Uint8Array;
  candidateOf: Map<number, PageData["candidates"][number]>;
  allocationSites: AllocationSite[];
  /** Self time over all functions and threads. */
  runningMs: number;
}

/** A position in the source, and the function that it belongs to, if any. */
export interface Place {
  file: string;
  line: number | null;
  /** A frame id. */
  functionId: number | null;
  /** Of a function that has no frame id. */
  name?: string;
  /** The stall whose stack led here. */
  stall?: Stall;
  /** The request whose waterfall led here. The source then has its figures, and not those of the whole run. */
  request?: KeptRequest;
}

export function placeOf({ file, line, id }: Code): Place {
  return { file, line, functionId: id };
}

export function formatPlace({ file, line }: { file: string; line: number | null }): string {
  return line === null ? printable(file) : `${printable(file)}:${line}`;
}

function readBlock(id: string): Response {
  const { type, text } = document.getElementById(id) as HTMLScriptElement;
  if (type !== PACKED_TYPE) return new Response(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Response(bytes).body!.pipeThrough(new DecompressionStream("gzip")));
}

export function readJsonBlock<Value>(id: string): Promise<Value> {
  return readBlock(id).json();
}

export async function loadRecording(): Promise<Recording> {
  const [data, bytes, trees] = await Promise.all([
    readJsonBlock<PageData>(PROFILE_BLOCK),
    readBlock(COLUMNS_BLOCK).arrayBuffer(),
    document.getElementById(COMPARED_BLOCK) && readBlock(COMPARED_BLOCK).arrayBuffer(),
  ]);
  const columns = decodeColumns(new Uint8Array(bytes));
  const threads = data.threads.map((thread, index) => ({
    ...thread,
    ...columns[index],
    title: printable(`${thread.threadName} · ${thread.processName} · pid ${thread.pid}`),
  }));
  const sampled = data.sampled ?? [];
  const code = [...data.functions, ...sampled];
  const allCode = [...code, ...(data.comparison?.gone ?? [])];
  return {
    ...data,
    threads,
    code,
    allCode,
    changeOf: new Map(data.comparison?.changes.map((change) => [change.id, change])),
    compared: trees ? decodeTrees(new Uint8Array(trees)) : undefined,
    ran: [...data.functions, ...sampled.filter(({ totalMs }) => totalMs > 0)],
    packages: [
      ...data.functionPackages,
      ...allCode.slice(data.functions.length).map((fn) => (isSampled(fn) ? fn.package : "")),
    ],
    colours: assignColours(code),
    candidateOf: new Map(data.candidates.map((candidate) => [candidate.functionId, candidate])),
    allocationSites: listAllocationSites(data.allocations),
    runningMs: code.reduce((sum, each) => sum + (selfMsOf(each) ?? 0), 0),
  };
}
