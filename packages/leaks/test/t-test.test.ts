import { expect, test } from "vitest";
import { compareHalves, welchTest } from "../src/verdict/t-test.ts";

// Student's sleep data. R's t.test(extra ~ group, data = sleep) gives p = 0.07939 and this interval, negated.
test("matches R on the sleep data", () => {
  const first = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0, 2];
  const second = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4];
  const { p, difference, interval } = welchTest(first, second);
  expect(p).toBeCloseTo(0.07939, 5);
  expect(difference).toBeCloseTo(1.58, 10);
  expect(interval[0]).toBeCloseTo(-0.2054832, 6);
  expect(interval[1]).toBeCloseTo(3.3654832, 6);
});

// Two samples of n with one variance have 2n - 2 degrees of freedom. These are the table's two-sided 5% points.
test.each([
  [4, 2.447],
  [6, 2.228],
  [10, 2.101],
  [16, 2.042],
])("matches the table of Student's t for samples of %i", (size, critical) => {
  const sample = Array.from({ length: size }, (_, index) => (index % 2 ? 1 : -1));
  const standardError = Math.sqrt(2 / (size - 1));
  const { p, interval } = welchTest(
    sample,
    sample.map((value) => value + critical * standardError),
  );
  expect(p).toBeCloseTo(0.05, 3);
  expect(interval[0]).toBeCloseTo(0, 3);
});

test("gives numbers, and not NaN, for halves that don't vary", () => {
  expect(compareHalves([5, 5, 5, 5, 5, 5, 5, 5])).toEqual({ p: 1, difference: 0, interval: [0, 0] });
  expect(compareHalves([0, 0, 0, 0, 1, 1, 1, 1])).toEqual({ p: 0, difference: 1, interval: [1, 1] });
});
