import { expect, test, vi } from "vitest";
import { suggest, suggestAfterPause } from "../src/spelling";

vi.mock("../src/dictionary", () => ({ loadWords: () => ["tick", "tock"] }));

test("suggests a near word", () => {
  expect(suggest("tack")).toBe("tick");
});

test("waits for a pause in the typing", async () => {
  vi.useFakeTimers();
  const suggestion = suggestAfterPause("dock", 60_000);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(await suggestion).toBe("tock");
});
