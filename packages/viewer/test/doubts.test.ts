import { expect, test } from "vitest";
import { findDoubts } from "../page/doubts.ts";

const signsOf = (fn: object) =>
  findDoubts({ mostlyOverhead: [], clock: "tick" } as never, { id: 0, totalMs: 1, ...fn } as never).map(
    ({ sign }) => sign,
  );

test("an imprecise total has a sign, unless it has the stronger one", () => {
  expect(signsOf({ imprecise: false })).toEqual([]);
  expect(signsOf({ imprecise: true })).toEqual(["?"]);
  expect(signsOf({ imprecise: true, belowResolution: true })).toEqual(["~"]);
});
