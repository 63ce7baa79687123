import type { FunctionLocation, KeptRequest, RequestWaitTotal, WaitSite } from "@tickflame/profile/model";
import type { CallSite } from "../../src/page-data.ts";
import type { AllocationSite } from "../allocation-sites.ts";
import { type Code, isSampled } from "../code.ts";
import type { Recording } from "../recording.ts";

/** What the recording knows about one line. */
export interface LineFigures {
  /** Those that start here, leftmost first, and the sampled ones last. */
  functions: Code[];
  idleFunctions: FunctionLocation[];
  waits: WaitSite[];
  allocations: AllocationSite[];
  sites: CallSite[];
}

export function collectLineFigures(recording: Recording, file: string): Map<number, LineFigures> {
  const lines = new Map<number, LineFigures>();
  function add<Key extends keyof LineFigures>(key: Key, entries: LineFigures[Key]): void {
    for (const entry of entries) {
      if (entry.file !== file || entry.line === null) continue;
      if (!lines.has(entry.line)) {
        lines.set(entry.line, { functions: [], idleFunctions: [], waits: [], allocations: [], sites: [] });
      }
      (lines.get(entry.line)![key] as unknown[]).push(entry);
    }
  }
  add(
    "functions",
    recording.ran
      .filter((fn) => fn.file === file)
      .sort(
        (a, b) => Number(isSampled(a)) - Number(isSampled(b)) || (a.column ?? Infinity) - (b.column ?? Infinity) || 0,
      ),
  );
  add("idleFunctions", recording.idleFunctions);
  add("waits", recording.waits);
  add("allocations", recording.allocationSites);
  add("sites", recording.sites);
  return lines;
}

export type LineWaits = Pick<RequestWaitTotal, "count" | "inclusiveMs" | "pending">;

/** One request's waits, by line. */
export function collectLineWaits({ waitTotals }: KeptRequest, file: string): Map<number, LineWaits> {
  const lines = new Map<number, LineWaits>();
  for (const wait of waitTotals) {
    if (wait.file !== file) continue;
    const { count, inclusiveMs, pending } = lines.get(wait.line) ?? { count: 0, inclusiveMs: 0, pending: 0 };
    lines.set(wait.line, {
      count: count + wait.count,
      inclusiveMs: inclusiveMs + wait.inclusiveMs,
      pending: pending + wait.pending,
    });
  }
  return lines;
}
