import type { NamesRecord } from "../journal/format.ts";
import type { FunctionKind, SiteKind } from "../model/names-table.ts";
import type { FunctionLocation } from "../model/profile.ts";
import type { Journal } from "./read-journal.ts";

export interface Site {
  /** The thread's id of the function that it is in, or -1. */
  owner: number;
  file: string;
  line: number;
  column: number;
  kind: SiteKind;
}

/** Translates the ids of one thread into names, and into the ids of the whole profile. */
export class ThreadNames {
  readonly journal: Journal;
  /** True if the snapshot speaks of functions whose names the journal has lost. */
  hasGaps = false;
  /** Filled in as the functions are summed. */
  readonly functionIds = new Map<number, number>();
  /** The thread's ids of the functions that have calls which weren't timed, in this thread or another. */
  readonly withoutTimes = new Set<number>();

  constructor(journal: Journal) {
    this.journal = journal;
  }

  /** The id in the profile, or -1. */
  functionId(id: number): number {
    return this.functionIds.get(id) ?? -1;
  }

  /** The last record that starts at or before `id`. Ids are given out in the order of the records. */
  recordOf(id: number, first: "firstFunction" | "firstSite"): NamesRecord | undefined {
    const { names } = this.journal;
    let [low, high] = [0, names.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (names[middle][first] <= id) low = middle + 1;
      else high = middle;
    }
    return names[low - 1];
  }

  kindOf(id: number): FunctionKind | undefined {
    const record = this.recordOf(id, "firstFunction");
    return record?.table.functions[id - record.firstFunction]?.[5];
  }

  site(id: number): Site | undefined {
    const record = this.recordOf(id, "firstSite");
    const entry = record?.table.sites[id - record.firstSite];
    if (!record || !entry) return undefined;
    const [file, owner, line, column, kind] = entry;
    return { owner: owner < 0 ? -1 : record.firstFunction + owner, file: record.table.files[file], line, column, kind };
  }
}

export function locationOf({ table }: NamesRecord, index: number): FunctionLocation | undefined {
  const entry = table.functions[index];
  if (!entry) return undefined;
  const listed = table.listedAs?.[index];
  const label = table.labels?.[index];
  // Members that follow a spread take V8 many times as long, and a run waits for this as it ends.
  return {
    file: table.files[entry[0]],
    name: entry[1],
    line: entry[2],
    column: entry[3],
    endLine: entry[4],
    kind: entry[5],
    ...(typeof label === "string" && { label }),
    ...(listed && { listedAs: { file: listed[0], name: listed[1] } }),
    ...(table.hiddenAwaits?.includes(index) && { hidesAwaits: true }),
  };
}
