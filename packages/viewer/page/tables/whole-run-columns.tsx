// The tables that only a run with the sampler has.
import {
  type CarriedFunction,
  formatCount,
  inclusiveByGroup,
  type ModuleTime,
  NOT_MEASURED,
  printable,
  type Stall,
  timePaths,
} from "@tickflame/profile/model";
import { formatTimePosition } from "../chart/content.ts";
import { type Code, selfMsOf } from "../code.ts";
import { Named, Swatch } from "../named.tsx";
import type { Recording } from "../recording.ts";
import { holderOf, nameStall, placeOfStall } from "../stalls.ts";
import { countColumn, packageBadge, timeColumn } from "./columns.tsx";
import type { Column } from "./table.tsx";

export interface PackageRow {
  name: string;
  functions: number;
  hottest: Code;
  selfMs: number;
  totalMs: number;
}

export interface LoadedPackage {
  name: string;
  files: number;
  selfMs: number;
}

export function listPackages(recording: Recording): PackageRow[] {
  if (!recording.sampled) return [];
  const paths = timePaths(recording);
  const rows: PackageRow[] = [];
  const indexes = new Map<string, number>();
  const rowOfFrame = new Int32Array(paths.frames.length).fill(-1);
  for (const code of recording.ran) {
    const [name, selfMs] = [recording.packages[code.id], selfMsOf(code) ?? 0];
    if (!indexes.has(name))
      indexes.set(name, rows.push({ name, functions: 0, hottest: code, selfMs: 0, totalMs: 0 }) - 1);
    const row = rows[(rowOfFrame[code.id] = indexes.get(name)!)];
    row.functions++;
    row.selfMs += selfMs;
    if (selfMs > (selfMsOf(row.hottest) ?? 0)) row.hottest = code;
  }
  inclusiveByGroup(paths, rowOfFrame, rows.length).forEach((us, index) => (rows[index].totalMs = us / 1000));
  return rows;
}

export function packageColumns(recording: Recording): Column<PackageRow>[] {
  const { runningMs } = recording;
  return [
    {
      title: "Package",
      value: (row) => row.name,
      cell: (row) => (
        <>
          <Swatch recording={recording} id={row.hottest.id} />
          <span class="name">{printable(row.name)}</span>
        </>
      ),
    },
    countColumn("Functions", (row) => row.functions),
    timeColumn("Self", "Running time in the package's own functions", (row) => row.selfMs, runningMs),
    timeColumn("Total", "Time with any of its functions on the stack", (row) => row.totalMs, runningMs),
  ];
}

export function stallColumns(recording: Recording): Column<Stall>[] {
  const { threads, stalls } = recording;
  const columns: Column<Stall>[] = [
    {
      title: "Heaviest code",
      meaning: "A frame of the heaviest stack: the innermost of the project's own, if it has one",
      value: (stall) => nameStall(recording, stall),
      cell: (stall) => (
        <>
          <Named recording={recording} name={nameStall(recording, stall)} place={placeOfStall(recording, stall)} />
          {stall.atStartUp && (
            <span class="badge" title="The event loop hadn't turned yet">
              start-up
            </span>
          )}
          {packageBadge(recording.packages[holderOf(recording, stall)?.id ?? -1])}
        </>
      ),
    },
    {
      title: "Start",
      widthPx: 84,
      value: (stall) => stall.startUs,
      cell: (stall) => formatTimePosition(stall.startUs, 1000),
    },
    timeColumn(
      "Lasted",
      "How long the event loop didn't turn, less tickflame's own work",
      (stall) => stall.durationMs,
      stalls?.[0]?.durationMs,
    ),
  ];
  if (threads.length < 2) return columns;
  return columns.toSpliced(1, 0, {
    title: "Thread",
    widthPx: 130,
    dropOrder: 1,
    value: (stall) => stall.thread,
    cell: ({ thread }) => (
      <span class="thread" title={threads[thread].title}>
        {threads[thread].title}
      </span>
    ),
  });
}

export function firstPassColumns(recording: Recording): Column<CarriedFunction>[] {
  const meaning = (what: string): string => `${what} time in the first pass of narrow. This pass didn't time it`;
  return [
    {
      title: "Function, as the first pass timed it",
      value: (fn) => fn.name,
      cell: (fn) => <Named recording={recording} name={fn.name} label={fn.label} place={{ ...fn, functionId: null }} />,
    },
    {
      title: "Calls",
      widthPx: 110,
      value: (fn) => fn.calls,
      cell: ({ calls }) => (calls === null ? NOT_MEASURED : formatCount(calls)),
    },
    timeColumn("Self", meaning("Self"), (fn) => fn.selfMs, recording.firstPass?.functions[0]?.selfMs),
    timeColumn("Total", meaning("Total"), (fn) => fn.totalMs),
  ];
}

const ALONE = "Loading and top-level code, without the files that were imported";

export function moduleColumns({ modules }: Recording): Column<ModuleTime>[] {
  const most = (key: "selfMs" | "totalMs"): number | undefined =>
    modules?.reduce((top, row) => Math.max(top, row[key]), 0);
  const withImports = "The same with the files that it was the first to import";
  return [
    {
      title: "File",
      value: (row) => row.file,
      cell: (row) => (
        <>
          <span
            class="place file"
            title={printable(row.importer === null ? row.file : `${row.file}, first imported by ${row.importer}`)}
          >
            <bdi>{printable(row.file)}</bdi>
          </span>
          {packageBadge(row.package)}
        </>
      ),
    },
    timeColumn("Loading", "The part of Alone that went on resolving, reading and compiling", (row) => row.loadingMs),
    timeColumn("Alone", ALONE, (row) => row.selfMs, most("selfMs")),
    { ...timeColumn<ModuleTime>("With imports", withImports, (row) => row.totalMs, most("totalMs")), widthPx: 104 },
  ];
}

export function listLoadedPackages(modules: ModuleTime[]): LoadedPackage[] {
  const rows = new Map<string, LoadedPackage>();
  for (const { package: name, selfMs } of modules) {
    const row = rows.get(name) ?? { name, files: 0, selfMs: 0 };
    rows.set(name, { name, files: row.files + 1, selfMs: row.selfMs + selfMs });
  }
  return [...rows.values()];
}

export function loadedPackageColumns({ modules }: Recording): Column<LoadedPackage>[] {
  const allMs = modules?.reduce((sum, { selfMs }) => sum + selfMs, 0);
  return [
    { title: "Package", value: (row) => row.name, cell: (row) => <span class="name">{printable(row.name)}</span> },
    countColumn("Files", (row) => row.files),
    timeColumn("Alone", `${ALONE}, summed over its files`, (row) => row.selfMs, allMs),
  ];
}
