// Simulated ticks, so that thousands of totals can be tried near the size at which the flag goes.
import { expect, test } from "vitest";
import { errorUs, isImprecise } from "../src/precision.ts";

let state = 1;
const random = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;

interface Shape {
  callUs: number;
  truthUs: number;
  /** The share of ticks that come up to 3 ms late. */
  late: number;
  /** The share of calls shorter than a tick that the clock is known to have missed. */
  missed: number;
}

/** Each tick gives the time since the one before to the call that it meets. */
function measure({ callUs, truthUs, late, missed }: Shape) {
  const calls = Math.ceil(truthUs / callUs);
  let [nowUs, tickUs, gapUs, gaps, squares, longestGapUs, totalUs, missedUs] = [0, 0, 0, 0, 0, 0, 0, 0];
  for (let call = 0; call < calls; call++) {
    const startUs = nowUs + 1200 * random();
    const isMissed = callUs < 500 && random() < missed;
    if (isMissed) missedUs += callUs;
    for (nowUs = startUs + callUs; tickUs < nowUs; tickUs += gapUs) {
      if (tickUs >= startUs && !isMissed) totalUs += gapUs;
      gapUs = 500 + 100 * random() + (random() < late ? 3000 * random() : 0);
      gaps++;
      squares += gapUs ** 2;
      longestGapUs = Math.max(longestGapUs, gapUs);
    }
  }
  const offUs = errorUs(totalUs, calls, { gapUs: Math.sqrt(squares / gaps), longestGapUs, missedUs });
  return { off: Math.abs(totalUs / (calls * callUs) - 1), isFlagged: isImprecise(totalUs, offUs) };
}

test.for([
  { late: 0, missed: 0 },
  { late: 0.03, missed: 0 },
  { late: 0, missed: 0.1 },
])(
  "a total is right or flagged, if $late of the ticks are late and $missed of the calls missed",
  ({ late, missed }) => {
    const found = Array.from({ length: 1500 }, (_, index) => {
      const callUs = [100, 100, 300, 800, 20_000][index % 5];
      return measure({ callUs, truthUs: 150_000 + 450_000 * random(), late, missed });
    });
    const unflagged = found.filter(({ isFlagged }) => !isFlagged);
    expect(unflagged.filter(({ off }) => off > 0.15)).toEqual([]);
    expect(unflagged.length).toBeGreaterThan(found.length / 10);
  },
);

test.for([
  [20, 500_000],
  [300, 400_000],
  [1000, 150_000],
  [20_000, 20_000],
])("calls of %d µs need no flag once they have taken %d µs of even ticks", ([callUs, truthUs]) => {
  expect(measure({ callUs, truthUs, late: 0, missed: 0 }).isFlagged).toBe(false);
});
