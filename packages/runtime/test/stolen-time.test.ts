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

// The first tick comes 1,000 µs after the last reading, so the call is taken to have begun after 250.
test.for([
  { stolenUs: 0, runningUs: 19_750 },
  { stolenUs: 15_000, runningUs: 4750 },
  { stolenUs: 19_900, runningUs: 0 },
  { stolenUs: 21_000, runningUs: 0 },
  { stolenUs: 0, untimed: 1, runningUs: 0 },
])("of the 20,000 µs until a tick, a call is given only what wasn't ours: %o", (given) => {
  clock.ticking = true;
  words[at.TICKING] = 1;
  words[at.GATE] = 0;
  const frame = enterAsync(0, 0);
  floats[at.FIRST_TICK] = floats[at.NOW] + 1000;
  floats[at.LAST_TICK] = floats[at.NOW] + 20_000;
  floats[at.STOLEN] = given.stolenUs;
  words[at.UNTIMED] = given.untimed ?? 0;
  words[at.GATE] = at.RAISED;
  frame.s(0, 0);
  expect(frame).toHaveProperty("runningUs", given.runningUs);
});
