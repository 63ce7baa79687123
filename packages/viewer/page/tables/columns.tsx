import { LEAST_TICKED_CALL_US } from "@tickflame/profile/journal";
import {
  type CopyTotal,
  formatBytes,
  formatCount,
  formatMs,
  type FunctionProfile,
  NOT_MEASURED,
  printable,
  type WaitSite,
} from "@tickflame/profile/model";
import type { JSX } from "preact";
import type { AllocationSite } from "../allocation-sites.ts";
import type { SlowestCall } from "../chart/worst-cases.ts";
import { type Code, isSampled, longestMsOf, SAMPLED_MEANING, selfMsOf } from "../code.ts";
import { Icon } from "../controls.tsx";
import { largestCopy, placeOfCopies } from "../copies.ts";
import { findDoubts } from "../doubts.ts";
import { Named } from "../named.tsx";
import { placeOf, type Recording } from "../recording.ts";
import type { Column } from "./table.tsx";

export function packageBadge(name: string | undefined): JSX.Element | null {
  if (name === undefined) return null;
  return (
    <span class="badge package" title={printable(name)}>
      {printable(name)}
    </span>
  );
}

export function countColumn<Row>(title: string, value: (row: Row) => number, widthPx = 88): Column<Row> {
  return { title, widthPx, value, cell: (row) => formatCount(value(row)) };
}

export function timeColumn<Row>(
  title: string,
  meaning: string,
  value: (row: Row) => number | null,
  wholeMs?: number,
): Column<Row> {
  const share = wholeMs === undefined ? undefined : (row: Row): number => (value(row) ?? 0) / wholeMs;
  return { title, meaning, widthPx: 72, value, cell: (row) => formatMs(value(row)), share };
}

export function dropping<Row>(dropOrder: number, column: Column<Row>): Column<Row> {
  return { ...column, dropOrder };
}

export function functionName({ functions }: Recording, functionId: number | null): string {
  return functions[functionId ?? -1]?.name ?? "(top level)";
}

function nameColumn(recording: Recording, onSlowest: (fn: Code) => void): Column<Code> {
  const { candidateOf } = recording;
  function cell(fn: Code): JSX.Element {
    const jump = isSampled(fn) ? "Jump to its longest run" : "Jump to its slowest call";
    return (
      <>
        <Named recording={recording} name={fn.name} place={placeOf(fn)} />
        {isSampled(fn)
          ? packageBadge(fn.package)
          : findDoubts(recording, fn).map(({ sign, meaning }) => (
              <abbr key={sign} title={meaning}>
                {sign}
              </abbr>
            ))}
        {candidateOf.has(fn.id) && (
          <span class="badge candidate" title={`A candidate, for its ${candidateOf.get(fn.id)!.reason}`}>
            candidate
          </span>
        )}
        {recording.clock !== null && (
          <button
            class="icon-button"
            tabIndex={-1}
            aria-label={jump}
            title={`${jump} (Enter)`}
            onClick={() => onSlowest(fn)}
          >
            <Icon name="target" />
          </button>
        )}
      </>
    );
  }
  return { title: "Function", value: (fn) => fn.name, cell };
}

/** A box can hold tickflame's own work, and a tick makes one of a call that was far shorter. The totals know better. */
function slowestMs({ clock }: Recording, fn: Code, call: SlowestCall | undefined): number | null {
  if (!call) return null;
  if (isSampled(fn) || call.band.look !== "pale") return longestMsOf(fn);
  return clock === "tick" && call.lengthUs < LEAST_TICKED_CALL_US ? fn.latencyMaxMs : call.lengthUs / 1000;
}

export function functionColumns(
  recording: Recording,
  slowest: (SlowestCall | undefined)[],
  onSlowest: (fn: Code) => void,
): Column<Code>[] {
  const name = nameColumn(recording, onSlowest);
  const most = (value: (fn: Code) => number | null): number =>
    recording.ran.reduce((top, fn) => Math.max(top, value(fn) ?? 0), 0);
  const probed =
    (key: "calls" | "meanMs" | "maxMs" | "waitMs") =>
    (fn: Code): number | null =>
      isSampled(fn) ? null : fn[key];
  const [callsOf, totalMsOf] = [probed("calls"), (fn: Code): number | null => fn.totalMs];
  const mostCalls = most(callsOf);
  const calls: Column<Code> = {
    title: "Calls",
    widthPx: Math.max(64, 22 + 7.5 * formatCount(mostCalls).length),
    value: callsOf,
    cell: (fn) => (isSampled(fn) ? <em title={SAMPLED_MEANING}>sampled</em> : formatCount(fn.calls)),
  };
  if (recording.clock === null) return [name, { ...calls, widthPx: 160, share: (fn) => callsOf(fn)! / mostCalls }];
  const self = recording.sampled
    ? "Running time in the function, without the callees that have a time of their own"
    : "Running time in the function, and in callees that weren't timed";
  const total = "Running time with callees. Recursion counts once, and waiting not at all";
  const columns = [
    name,
    calls,
    timeColumn("Self", self, selfMsOf, most(selfMsOf)),
    timeColumn("Total", total, totalMsOf, most(totalMsOf)),
  ];
  if (recording.functions.length === 0 && recording.sampled) return columns;
  columns.push(
    dropping(4, timeColumn("Mean", "Total time per outermost call", probed("meanMs"))),
    dropping(2, timeColumn("Max", "The longest running time of one call", probed("maxMs"))),
  );
  if (recording.waits.length > 0) {
    columns.push(
      dropping(3, timeColumn("Wait", "Time suspended at an await or a yield, summed over calls", probed("waitMs"))),
    );
  }
  if (recording.threads.some(({ spans }) => spans.length > 0)) {
    const lengthMs = (fn: Code): number | null => slowestMs(recording, fn, slowest[fn.id]);
    const column = timeColumn(
      "Slowest",
      "The box that Enter jumps to: its longest call on the timeline, waiting included",
      lengthMs,
    );
    columns.push({
      ...column,
      widthPx: 78,
      cell: (fn) => `${slowest[fn.id]?.isOpenEnded && lengthMs(fn) !== null ? "≥ " : ""}${formatMs(lengthMs(fn))}`,
    });
  }
  return columns;
}

export function latencyColumns(recording: Recording, onSlowest: (fn: Code) => void): Column<FunctionProfile>[] {
  const longestMs = recording.functions.reduce((top, fn) => Math.max(top, fn.latencyMaxMs ?? 0), 0);
  const meaning = (call: string): string => `${call}, from its start to its end, waiting included`;
  return [
    nameColumn(recording, onSlowest),
    countColumn("Calls", (fn) => fn.calls),
    timeColumn("p50", meaning("The median call"), (fn) => fn.latencyP50Ms, longestMs),
    timeColumn("p99", meaning("The call that one in 100 exceeds"), (fn) => fn.latencyP99Ms, longestMs),
    timeColumn("Max", meaning("The longest call"), (fn) => fn.latencyMaxMs, longestMs),
  ];
}

export function waitColumns(recording: Recording): Column<WaitSite>[] {
  const allMs = recording.waits.reduce((sum, wait) => sum + wait.totalMs, 0);
  const name = (wait: WaitSite): string => `${wait.kind} in ${functionName(recording, wait.functionId)}`;
  const blocked = timeColumn<WaitSite>(
    "Blocked",
    "The part of the total in which the thread was stalled, so that the wait couldn't end. See Stalls for the cause",
    (wait) => (wait.count ? wait.blockedMs : null),
    allMs,
  );
  const spread: Column<WaitSite>[] = recording.waits.some((wait) => wait.p50Ms !== null)
    ? [
        dropping(
          4,
          timeColumn("p50", "The median of the waits that ended", (wait) => wait.p50Ms),
        ),
        dropping(
          3,
          timeColumn("p99", "One wait in 100 took longer", (wait) => wait.p99Ms),
        ),
      ]
    : [
        dropping(
          4,
          timeColumn("Mean", "Per wait that ended", (wait) => (wait.count ? wait.totalMs / wait.count : null)),
        ),
      ];
  return [
    { title: "Site", value: name, cell: (wait) => <Named recording={recording} name={name(wait)} place={wait} /> },
    countColumn("Waits", (wait) => wait.count, 66),
    timeColumn(
      "Total",
      "Summed over calls, which may wait at the same time",
      (wait) => (wait.count ? wait.totalMs : null),
      allMs,
    ),
    ...(recording.stalls ? [dropping(2, blocked)] : []),
    ...spread,
    timeColumn("Max", "The longest wait that ended", (wait) => (wait.count ? wait.maxMs : null)),
    {
      ...countColumn("Pending", (wait) => wait.pending, 64),
      meaning: "Calls still waiting when the recording ended",
      dropOrder: recording.waits.some((wait) => wait.pending > 0) ? 1 : 5,
    },
  ];
}

export function copyColumns(recording: Recording): Column<CopyTotal>[] {
  const allMs = recording.copies.reduce((sum, copy) => sum + copy.totalMs, 0);
  const name = (copy: CopyTotal): string => `${copy.kind} in ${functionName(recording, copy.functionId)}`;
  const atLeast = (copy: CopyTotal): string => (copy.partial > 0 ? "≥ " : "");
  return [
    {
      title: "Sender",
      value: name,
      cell: (copy) => <Named recording={recording} name={name(copy)} place={placeOfCopies(recording, copy)} />,
    },
    countColumn("Copies", (copy) => copy.count, 76),
    {
      title: "Objects",
      widthPx: 100,
      dropOrder: 2,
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
      title: "Largest",
      meaning: "The largest single copy, which Enter jumps to",
      widthPx: 84,
      value: (total) => largestCopy(recording, total)?.copy.bytes ?? null,
      cell(total) {
        const { copy, count } = largestCopy(recording, total) ?? {};
        // A thinned timeline of an earlier release, whose copies have no line, may lack the largest.
        const mayBeMore = total.partial > 0 || (!copy?.site && count !== total.count);
        return copy ? `${mayBeMore ? "≥ " : ""}${formatBytes(copy.bytes)}` : NOT_MEASURED;
      },
    },
    {
      title: "Transferred",
      dropOrder: 3,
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
