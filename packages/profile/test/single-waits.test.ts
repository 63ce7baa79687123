import { expect, test } from "vitest";
import { WAIT_ROWS, WAITING_ROWS } from "../src/journal/rows.ts";
import { readSingleWaits } from "../src/read/single-waits.ts";

/** One call has waited since 1 s. The last snapshot is from 2 s. */
function endsOf(samplesEndUs: number, damaged = false) {
  const tables = new Map([
    [WAIT_ROWS.recordType, Float64Array.of(0, 0, 0, 0, 1)],
    [WAITING_ROWS.recordType, Float64Array.of(1, 0, 1e6, 0, -1, 0, 0, 1e6)],
  ]);
  const journal = { tables, damaged, summary: { endUs: 2e6 }, samples: [{ startUs: 0, runs: [0, samplesEndUs] }] };
  const names: any = { journal, functionId: (id: number) => id, site: () => ({ owner: 0, kind: "await" }) };
  const { openCalls, longestWaits } = readSingleWaits(names, 0, { length: 0 } as any);
  return [...openCalls, ...longestWaits].map(({ endUs }) => endUs);
}

test("a wait goes on while a thread lies idle, as far as a missing snapshot proves it", () => {
  expect(endsOf(60e6)).toEqual([59e6, 59e6]);
  expect(endsOf(2.5e6)).toEqual([2e6, 2e6]);
  expect(endsOf(60e6, true)).toEqual([2e6, 2e6]);
});
