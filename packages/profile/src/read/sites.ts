// Sums waits by site and copies by sender, over all threads.
import { COPY_KINDS } from "../journal/events.ts";
import { BLOCKED_ROWS, BRIEF_ROWS, COPY_ROWS, WAIT_ROWS } from "../journal/rows.ts";
import type { CopyTotal, Profile, WaitSite } from "../model/profile.ts";
import { LatencySum, readLatencies } from "./latencies.ts";
import { rowsOf } from "./read-journal.ts";
import type { ThreadNames } from "./thread-names.ts";

export function sumWaits(threads: ThreadNames[]): Pick<Profile, "waits" | "topLevelWaits"> {
  const sums = new Map<string, WaitSite>();
  const latencies = new Map<WaitSite, LatencySum>();
  // Only the first of their waits were recorded, unless they are plain functions, whose probe needs no frame.
  const switched = new Set(
    threads.flatMap((names) =>
      rowsOf(names.journal, BRIEF_ROWS).flatMap(({ functionId: id }) =>
        names.kindOf(id) === "sync" ? [] : names.functionId(id),
      ),
    ),
  );
  for (const names of threads) {
    const blockedUs = new Map(rowsOf(names.journal, BLOCKED_ROWS).map((row) => [row.siteId, row.blockedUs]));
    const measured = readLatencies(names.journal);
    for (const row of rowsOf(names.journal, WAIT_ROWS)) {
      const site = names.site(row.siteId);
      const functionId = site ? names.functionId(site.owner) : -1;
      if (!site || site.kind === "yield" || site.kind === "new") continue;
      if (site.owner >= 0 && (functionId < 0 || switched.has(functionId))) continue;
      const { file, line, column, kind } = site;
      const key = `${functionId} ${line} ${column} ${kind} ${file}`;
      const sum = sums.get(key) ?? {
        functionId,
        file,
        line,
        column,
        kind,
        count: 0,
        totalMs: 0,
        maxMs: 0,
        p50Ms: null,
        p99Ms: null,
        blockedMs: null,
        pending: 0,
      };
      sums.set(key, sum);
      sum.count += row.endedWaits;
      sum.totalMs += row.totalUs / 1000;
      sum.maxMs = Math.max(sum.maxMs, row.maxUs / 1000);
      if (names.journal.sampler.length > 0) {
        sum.blockedMs = (sum.blockedMs ?? 0) + Math.min(blockedUs.get(row.siteId) ?? 0, row.totalUs) / 1000;
      }
      sum.pending += row.pendingWaits;
      if (!latencies.has(sum)) latencies.set(sum, new LatencySum());
      const latency = measured.ofSite(row.siteId);
      if (latency) latencies.get(sum)!.add(latency);
      else if (row.endedWaits > 0) latencies.get(sum)!.addUnknown();
    }
  }
  for (const [sum, latency] of latencies)
    [sum.p50Ms, sum.p99Ms] = [latency.percentileMs(0.5), latency.percentileMs(0.99)];
  const all = [...sums.values()];
  return {
    waits: all.filter(({ functionId }) => functionId >= 0),
    topLevelWaits: all.filter(({ functionId }) => functionId < 0),
  };
}

export function sumCopies(threads: ThreadNames[]): CopyTotal[] {
  const sums = new Map<string, CopyTotal>();
  for (const names of threads) {
    for (const row of rowsOf(names.journal, COPY_ROWS)) {
      const functionId = names.functionIds.get(row.functionId) ?? null;
      const kind = COPY_KINDS[row.copyKind];
      const key = `${functionId} ${kind}`;
      const zeros = { count: 0, objects: 0, bytes: 0, transferredBytes: 0, totalMs: 0, partial: 0 };
      const sum = sums.get(key) ?? { functionId, kind, ...zeros };
      sums.set(key, sum);
      sum.count += row.copies;
      sum.objects += row.objects;
      sum.bytes += row.bytes;
      sum.transferredBytes += row.transferredBytes;
      sum.totalMs += row.totalUs / 1000;
      sum.partial += row.partialCopies;
    }
  }
  return [...sums.values()];
}
