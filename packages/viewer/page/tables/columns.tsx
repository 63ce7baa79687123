import {
  type CopyTotal,
  formatBytes,
  formatCount,
  formatMs,
  type FunctionProfile,
  printable,
  type WaitSite,
} from "@tickflame/profile/model";
import type { JSX } from "preact";
import type { AllocationSite } from "../allocation-sites.ts";
import { Icon } from "../controls.tsx";
import { findDoubts } from "../doubts.ts";
import { cssColour, NEUTRAL } from "../palette.ts";
import { formatPlace, type Place, type Recording } from "../recording.ts";
import type { Column } from "./table.tsx";

/** The swatch has the lighter theme's shade in both, which is near enough to find the function in a chart. */
function Named({ recording, name, place }: { recording: Recording; name: string; place?: Place }): JSX.Element {
  const colour = recording.colours[place?.functionId ?? -1] ?? NEUTRAL;
  const where = place ? formatPlace(place) : "";
  return (
    <>
      <i class="swatch" style={{ background: cssColour(colour, "light") }} />
      <span class="name" title={printable(name)}>
        {printable(name)}
      </span>{" "}
      <span class="place" title={where}>
        <bdi>{where}</bdi>
      </span>
    </>
  );
}

function countColumn<Row>(title: string, value: (row: Row) => number, widthPx = 88): Column<Row> {
  return { title, widthPx, value, cell: (row) => formatCount(value(row)) };
}

function timeColumn<Row>(
  title: string,
  meaning: string,
  value: (row: Row) => number | null,
  wholeMs?: number,
): Column<Row> {
  const share = wholeMs === undefined ? undefined : (row: Row): number => (value(row) ?? 0) / wholeMs;
  return { title, meaning, widthPx: 72, value, cell: (row) => formatMs(value(row)), share };
}

export function functionName({ functions }: Recording, functionId: number | null): string {
  return functionId === null ? "(top level)" : functions[functionId].name;
}

export function functionColumns(
  recording: Recording,
  onSlowest: (fn: FunctionProfile) => void,
): Column<FunctionProfile>[] {
  const { functions, candidateOf } = recording;
  const timed = recording.clock !== null;
  const name: Column<FunctionProfile> = {
    title: "Function",
    value: (fn) => fn.name,
    cell: (fn) => (
      <>
        <Named recording={recording} name={fn.name} place={{ ...fn, functionId: fn.id }} />
        {findDoubts(recording, fn).map(({ sign, meaning }) => (
          <abbr key={sign} title={meaning}>
            {sign}
          </abbr>
        ))}
        {candidateOf.has(fn.id) && (
          <span class="badge" title={`A candidate, for its ${candidateOf.get(fn.id)!.reason}`}>
            candidate
          </span>
        )}
        {timed && (
          <button
            class="icon-button"
            tabIndex={-1}
            aria-label="Jump to its slowest call"
            title="Jump to its slowest call (Enter)"
            onClick={() => onSlowest(fn)}
          >
            <Icon name="target" />
          </button>
        )}
      </>
    ),
  };
  const most = (key: "calls" | "selfMs" | "totalMs"): number =>
    functions.reduce((top, fn) => Math.max(top, fn[key] ?? 0), 0);
  const mostCalls = most("calls");
  const calls = countColumn<FunctionProfile>(
    "Calls",
    (fn) => fn.calls,
    Math.max(64, 22 + 7.5 * formatCount(mostCalls).length),
  );
  if (!timed) return [name, { ...calls, widthPx: 160, share: (fn) => fn.calls / mostCalls }];
  const columns: Column<FunctionProfile>[] = [
    name,
    calls,
    timeColumn(
      "Self",
      "Running time in the function, and in callees that weren't timed",
      (fn) => fn.selfMs,
      most("selfMs"),
    ),
    timeColumn(
      "Total",
      "Running time with callees. Recursion counts once, and waiting not at all",
      (fn) => fn.totalMs,
      most("totalMs"),
    ),
    timeColumn("Mean", "Total time per outermost call", (fn) => fn.meanMs),
    timeColumn("Max", "The longest running time of one call", (fn) => fn.maxMs),
  ];
  if (recording.waits.length > 0) {
    columns.push(timeColumn("Wait", "Time suspended at an await or a yield, summed over calls", (fn) => fn.waitMs));
  }
  return columns;
}

export function waitColumns(recording: Recording): Column<WaitSite>[] {
  const allMs = recording.waits.reduce((sum, wait) => sum + wait.totalMs, 0);
  const name = (wait: WaitSite): string => `${wait.kind} in ${functionName(recording, wait.functionId)}`;
  return [
    { title: "Site", value: name, cell: (wait) => <Named recording={recording} name={name(wait)} place={wait} /> },
    countColumn("Waits", (wait) => wait.count),
    timeColumn(
      "Total",
      "Summed over calls, which may wait at the same time",
      (wait) => (wait.count ? wait.totalMs : null),
      allMs,
    ),
    timeColumn("Mean", "Per wait that ended", (wait) => (wait.count ? wait.totalMs / wait.count : null)),
    timeColumn("Max", "The longest wait that ended", (wait) => (wait.count ? wait.maxMs : null)),
    { ...countColumn("Pending", (wait) => wait.pending, 76), meaning: "Calls still waiting when the recording ended" },
  ];
}

export function placeOfCopy({ functions }: Recording, { functionId }: CopyTotal): Place | undefined {
  return functionId === null
    ? undefined
    : { file: functions[functionId].file, line: functions[functionId].line, functionId };
}

export function copyColumns(recording: Recording): Column<CopyTotal>[] {
  const allMs = recording.copies.reduce((sum, copy) => sum + copy.totalMs, 0);
  const name = (copy: CopyTotal): string => `${copy.kind} in ${functionName(recording, copy.functionId)}`;
  const atLeast = (copy: CopyTotal): string => (copy.partial > 0 ? "≥ " : "");
  return [
    {
      title: "Sender",
      value: name,
      cell: (copy) => <Named recording={recording} name={name(copy)} place={placeOfCopy(recording, copy)} />,
    },
    countColumn("Copies", (copy) => copy.count),
    {
      title: "Objects",
      widthPx: 100,
      value: (copy) => copy.objects,
      cell: (copy) => atLeast(copy) + formatCount(copy.objects),
    },
    {
      title: "Copied",
      widthPx: 84,
      value: (copy) => copy.bytes,
      cell: (copy) => atLeast(copy) + formatBytes(copy.bytes),
    },
    {
      title: "Transferred",
      widthPx: 96,
      value: (copy) => copy.transferredBytes,
      cell: (copy) => formatBytes(copy.transferredBytes),
    },
    timeColumn("Total", "Time that the sender spent copying", (copy) => copy.totalMs, allMs),
  ];
}

export function allocationColumns(recording: Recording): Column<AllocationSite>[] {
  const all = recording.allocations.reduce((sum, { count }) => sum + count, 0);
  const name = (site: AllocationSite): string => `new ${site.className} in ${functionName(recording, site.functionId)}`;
  return [
    { title: "Site", value: name, cell: (site) => <Named recording={recording} name={name(site)} place={site} /> },
    { ...countColumn("Objects", (site) => site.count, 140), share: (site) => site.count / all },
  ];
}
