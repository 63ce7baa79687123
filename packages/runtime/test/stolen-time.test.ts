// The recorder, with the test in the helper's place, since a real tick seldom lands just so.
import { expect, test, vi } from "vitest";
import * as at from "../src/layout.ts";

vi.stubGlobal("ON_NODE", true);
const { floats, platform, words } = await import("../src/record/state.ts");
const { clock } = await import("../src/record/clock.ts");
const { initialize } = await import("../src/record/files.ts");
const { enterAsync } = await import("../src/record/async-calls.ts");

Object.assign(platform, { nowMs: () => floats[at.NOW] / 1000, readBusyUs: () => NaN });
initialize();
clock.ticking = true;
words[at.TICKING] = 1;

// The first tick comes 1,000 µs after the last reading, so the call is taken to have begun after 250.
test.for([
  { stolenUs: 0, runningUs: 19_750 },
  { stolenUs: 15_000, runningUs: 4750 },
  { stolenUs: 19_900, runningUs: 0 },
  { stolenUs: 21_000, runningUs: 0 },
])("a call ran for $runningUs µs if the sampler took $stolenUs of the 20,000 until a tick", (given) => {
  words[at.GATE] = 0;
  const frame = enterAsync(0, 0);
  floats[at.FIRST_TICK] = floats[at.NOW] + 1000;
  floats[at.LAST_TICK] = floats[at.NOW] + 20_000;
  floats[at.STOLEN] = given.stolenUs;
  words[at.GATE] = at.RAISED;
  frame.s(0, 0);
  expect(frame).toHaveProperty("runningUs", given.runningUs);
});
