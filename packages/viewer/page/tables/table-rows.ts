// Which rows each table has, for a search. Rows that tie stay in this order, which is that of `report`.
import type { CopyTotal, FunctionProfile, WaitSite } from "@tickflame/profile/model";
import type { Change } from "../../src/page-data.ts";
import type { AllocationSite } from "../allocation-sites.ts";
import { type Code, isSampled } from "../code.ts";
import { placeOfCopies } from "../copies.ts";
import type { Recording } from "../recording.ts";
import { packageQuery, parseQuery } from "../search.ts";
import { functionName } from "./columns.tsx";
import { findRoutes, type RouteRow } from "./requests-table.tsx";
import type { PackageRow } from "./whole-run-columns.tsx";

/** By tab, in their order. */
export interface TableRows {
  Changes: Change[];
  Requests: RouteRow[];
  Functions: Code[];
  Latency: FunctionProfile[];
  "First pass": NonNullable<Recording["firstPass"]>["functions"];
  Packages: PackageRow[];
  Stalls: NonNullable<Recording["stalls"]>;
  Modules: NonNullable<Recording["modules"]>;
  Waits: WaitSite[];
  Copies: CopyTotal[];
  "Allocation sites": AllocationSite[];
}

const callsOf = (code: Code): number => (isSampled(code) ? 0 : code.calls);
const byCallsAndName = (a: Code, b: Code): number =>
  callsOf(b) - callsOf(a) || (a.name < b.name ? -1 : Number(a.name > b.name));

export function findRows(
  recording: Recording,
  packages: PackageRow[],
  query: string,
  matches: Uint8Array | null,
): TableRows {
  const { comparison, ran, functions, firstPass, stalls, modules, waits, copies, allocationSites } = recording;
  const fits = parseQuery(query) ?? (() => true);
  const isMatch = ({ id }: { id: number }): boolean => matches?.[id] !== 0;
  const key = (file: string, functionId: number | null): string =>
    `${file}|${functionName(recording, functionId)} ${functions[functionId ?? -1]?.label ?? ""}`;
  return {
    Changes: comparison?.changes.filter(isMatch) ?? [],
    Requests: findRoutes(recording, fits),
    Functions: ran.filter(isMatch).sort(byCallsAndName),
    Latency: functions.filter((fn) => fn.latencyMaxMs !== null && isMatch(fn)).sort(byCallsAndName),
    "First pass": firstPass?.functions.filter(({ file, name, label }) => fits(`${file}|${name} ${label ?? ""}`)) ?? [],
    Packages: packages.filter(({ name }) => fits(packageQuery(name))),
    Stalls: stalls?.filter(({ stack }) => !matches || stack.some((id) => matches[id])) ?? [],
    Modules: modules?.filter((each) => fits(`${each.file} ${packageQuery(each.package)}`)) ?? [],
    Waits: waits
      .filter((wait) => fits(`${key(wait.file, wait.functionId)} ${wait.kind}`))
      .sort((a, b) => b.pending - a.pending),
    Copies: copies
      .filter((copy) => fits(`${key(placeOfCopies(recording, copy)?.file ?? "", copy.functionId)} ${copy.kind}`))
      .sort((a, b) => b.totalMs - a.totalMs),
    "Allocation sites": allocationSites.filter((site) =>
      fits(`${key(site.file, site.functionId)} new ${site.className}`),
    ),
  };
}
