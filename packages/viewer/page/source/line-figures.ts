import type { FunctionLocation, FunctionProfile, WaitSite } from "@tickflame/profile/model";
import type { CallSite } from "../../src/page-data.ts";
import type { AllocationSite } from "../allocation-sites.ts";
import type { Recording } from "../recording.ts";

/** What the recording knows about one line. */
export interface LineFigures {
  /** Those that start here, leftmost first. */
  functions: FunctionProfile[];
  idleFunctions: FunctionLocation[];
  waits: WaitSite[];
  allocations: AllocationSite[];
  sites: CallSite[];
}

export function collectLineFigures(recording: Recording, file: string): Map<number, LineFigures> {
  const lines = new Map<number, LineFigures>();
  function add<Key extends keyof LineFigures>(key: Key, entries: LineFigures[Key]): void {
    for (const entry of entries) {
      if (entry.file !== file) continue;
      if (!lines.has(entry.line)) {
        lines.set(entry.line, { functions: [], idleFunctions: [], waits: [], allocations: [], sites: [] });
      }
      (lines.get(entry.line)![key] as unknown[]).push(entry);
    }
  }
  add(
    "functions",
    recording.functions.toSorted((a, b) => a.column - b.column),
  );
  add("idleFunctions", recording.idleFunctions);
  add("waits", recording.waits);
  add("allocations", recording.allocationSites);
  add("sites", recording.sites);
  return lines;
}
