// Sums waits by site and copies by sender, over all threads.
import { COPY_KINDS, COPY_ROW, COPY_ROWS, WAIT_ROW, WAIT_ROWS } from "../journal/format.ts";
import type { CopyTotal, WaitSite } from "../model/profile.ts";
import { rowsOf } from "./read-journal.ts";
import type { ThreadNames } from "./thread-names.ts";

export function sumWaits(threads: ThreadNames[]): WaitSite[] {
  const sums = new Map<string, WaitSite>();
  for (const names of threads) {
    const rows = rowsOf(names.journal, WAIT_ROWS);
    for (let at = 0; at < rows.length; at += WAIT_ROW) {
      const site = names.site(rows[at]);
      const functionId = site ? names.functionId(site.owner) : -1;
      if (!site || functionId < 0 || site.kind === "yield" || site.kind === "new") continue;
      const { file, line, column, kind } = site;
      const key = `${functionId} ${line} ${column} ${kind}`;
      const sum = sums.get(key) ?? { functionId, file, line, column, kind, count: 0, totalMs: 0, maxMs: 0, pending: 0 };
      sums.set(key, sum);
      sum.count += rows[at + 1];
      sum.totalMs += rows[at + 2] / 1000;
      sum.maxMs = Math.max(sum.maxMs, rows[at + 3] / 1000);
      sum.pending += rows[at + 4];
    }
  }
  return [...sums.values()];
}

export function sumCopies(threads: ThreadNames[]): CopyTotal[] {
  const sums = new Map<string, CopyTotal>();
  for (const names of threads) {
    const rows = rowsOf(names.journal, COPY_ROWS);
    for (let at = 0; at < rows.length; at += COPY_ROW) {
      const functionId = names.functionIds.get(rows[at]) ?? null;
      const kind = COPY_KINDS[rows[at + 1]];
      const key = `${functionId} ${kind}`;
      const zeros = { count: 0, objects: 0, bytes: 0, transferredBytes: 0, totalMs: 0, partial: 0 };
      const sum = sums.get(key) ?? { functionId, kind, ...zeros };
      sums.set(key, sum);
      sum.count += rows[at + 2];
      sum.objects += rows[at + 3];
      sum.bytes += rows[at + 4];
      sum.transferredBytes += rows[at + 5];
      sum.totalMs += rows[at + 6] / 1000;
      sum.partial += rows[at + 7];
    }
  }
  return [...sums.values()];
}
