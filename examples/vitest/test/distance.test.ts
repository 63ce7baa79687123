import { expect, test } from "vitest";
import { editDistance } from "../src/spelling";

test("compares long texts", () => {
  expect(editDistance("ab".repeat(250), "ba".repeat(250))).toBe(2);
});
