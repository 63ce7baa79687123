const STEPS = 20;
const PATIENCE_US = 1000;
/** Enough to outlast one step of the coarsest clock that a browser has, 100 ms. A faked clock never moves. */
const MOST_READINGS = 3_000_000;

/** The least step that the exact clock shows: the time that a reading takes, or what a browser rounds it to. */
export function measureResolutionUs(readUs: () => number): number {
  const startUs = readUs();
  let leastUs = Infinity;
  for (let steps = 0, last = startUs, readings = 0; steps < STEPS && readings < MOST_READINGS; readings++) {
    const now = readUs();
    if (now === last) continue;
    leastUs = Math.min(leastUs, now - last);
    last = now;
    // One long step may be the system running something else.
    if (++steps > 2 && now - startUs > PATIENCE_US) break;
  }
  return Number.isFinite(leastUs) ? Number(leastUs.toPrecision(2)) : 100_000;
}
