import { causeOf, stallRows } from "@tickflame/profile";
import { expect, test } from "vitest";
import { placeOfCause, stepOfCause } from "../page/requests/cause.ts";
import { outlineRequest } from "../page/requests/steps.ts";

const functions = [
  { id: 0, name: "app.get", label: "/a", file: "app.js", line: 3, calls: 1, totalMs: 1000 },
  { id: 1, name: "app.post", label: "/a", file: "app.js", line: 9, calls: 1, totalMs: 1000 },
];
const allStalls = Array.from({ length: 5 }, () => ({ stack: [0], durationMs: 100 }));
const recording: any = { functions, code: functions, stalls: allStalls, sampled: [], waits: [], root: null };
const request = (facts: object): any => ({
  method: "POST",
  route: "/a",
  ending: "finished",
  startUs: 0,
  endUs: 1e6,
  runningMs: 1,
  othersMs: 0,
  blockedMs: 0,
  calls: [],
  waits: [],
  outbound: [],
  waitTotals: [],
  runs: [],
  stalls: [],
  ...facts,
});

/** As a page has it: the words are those of `report`, and the page finds their step and line. */
function findCause(run: any, kept: any) {
  const cause = causeOf(run, kept, stallRows(run));
  const page = { ...run, requests: { kept: [kept] }, causes: [cause] };
  return { text: cause.text, step: stepOfCause(page, kept), place: placeOfCause(page, kept) };
}

test("short stalls share a step, and no one of them is blamed for the others", () => {
  const stalls = [60, 190, 70, 120, 80].map((blockedMs, stall) => {
    const startUs = stall * 2e5;
    return { stall, startUs, endUs: startUs + blockedMs * 1000, ownMs: 0, blockedMs, heldBy: null };
  });
  const stalled = request({ stalls, blockedMs: 520 });
  const [, ...steps] = outlineRequest(recording, stalled);
  expect(steps.map(({ acts, coveredUs, place }) => [acts.length, coveredUs / 1000, place?.line])).toEqual([
    [1, 190, 3],
    [1, 120, 3],
    [3, 210, undefined],
  ]);
  const rest = "and 330 ms by 4 other stalls";
  expect(findCause(recording, stalled).text).toBe(`190 ms held up by app.get "/a" (app.js:3), ${rest}`);
  expect(findCause(recording, stalled).step).toEqual(steps[0]);
  expect(findCause(recording, { ...stalled, othersMs: 500 }).text).toBe(
    `190 ms held up by many other requests in one turn of the loop, ${rest}`,
  );
});

test("a short await isn't blamed for a long wait on a callback", () => {
  const times = { startUs: 0, endUs: 5000, pending: false };
  const calls = [{ ...times, parent: -1, functionId: 1 }];
  const waits = [{ ...times, call: 0, functionId: 1, file: "app.js", line: 10, column: 0, kind: "await", ownUs: 5000 }];
  expect(findCause(recording, request({ calls, waits })).text).toContain("at no await of yours");
  expect(findCause(recording, request({ calls, waits, endUs: 7000 })).text).toBe(
    '5.00 ms waiting at app.post "/a" (app.js:10)',
  );
});

test("a loop of which only the beginning was kept has its whole count and time", () => {
  const place = { functionId: 1, file: "app.js", line: 10, column: 0, kind: "await" };
  const calls = [{ startUs: 0, endUs: 1e6, parent: -1, functionId: 1 }];
  const waits = [0, 1, 2].map((ms) => ({ ...place, call: 0, startUs: ms * 1000, endUs: ms * 1000 + 600, ownUs: 600 }));
  const waitTotals = [{ ...place, count: 1500, totalMs: 900, inclusiveMs: 900, pending: 0 }];
  const { text, step } = findCause(recording, request({ cut: true, runningMs: 50, calls, waits, waitTotals }));
  expect([text, step?.total?.count]).toEqual(['900 ms in 1,500 waits at app.post "/a" (app.js:10)', 1500]);
});

test("a request with no steps shows the handler of its route and method", () => {
  expect(findCause(recording, request({})).place).toMatchObject({ file: "app.js", line: 9 });
});
