import { expect, test } from "vitest";
import { makeProject } from "../support/project.ts";

const PROGRAM = `class Small { constructor(shared) { this.shared = shared; } }
class Pinning { constructor() { this.data = Buffer.alloc(1_000_000); } }
const [small, pinning, texts] = [[], [], new Map()];
globalThis.kept = { small, pinning, texts, shared: Buffer.alloc(50_000_000) };
for (let round = 0; round < 9; round++) {
  for (let i = 0; i < 100; i++) small.push(new Small(kept.shared));
  pinning.push(new Pinning());
  texts.set(round, Buffer.alloc(100_000, round + 65).toString("latin1"));
  debugger;
}`;

test.concurrent("leaks are ranked by what only they hold, with its growth", async () => {
  const project = makeProject({ "main.cjs": PROGRAM });
  const { stdout } = await project.tickflame(["leaks", "--json", "--warmup", "1", "--iterations", "8", "main.cjs"]);
  const { leaks } = JSON.parse(stdout);
  const [pinning, texts] = leaks;
  const small = leaks.find(({ name }) => name === "Small");
  expect(pinning.name).toBe("Pinning");
  expect(pinning.retainedBytes / 9e6).toBeCloseTo(1, 2);
  expect(pinning.bytesPerIteration / 1e6).toBeCloseTo(1, 2);
  expect(texts.retainedBytes / 9e5).toBeCloseTo(1, 1);
  expect(texts.bytesPerIteration / 1e5).toBeCloseTo(1, 1);
  // The buffer that they all point to is held by something else too.
  expect(small.retainedBytes).toBe(small.bytes.at(-1));
  expect(small.bytesPerIteration).toBe(small.bytes.at(-1) - small.bytes.at(-2));
});

const SCATTERED = `class Twice { data = new ArrayBuffer(50_000); }
class Keyed { data = new ArrayBuffer(100_000); }
class Queued { data = new ArrayBuffer(100_000); }
const { left, right, byKey, queue } = (globalThis.kept = { left: [], right: [], byKey: {}, queue: [] });
for (let round = 0; round < 11; round++) {
  left.push(new Twice());
  right.push(new Twice());
  byKey["key" + round] = new Keyed();
  // Five leave the queue after three rounds, and one stays.
  for (let i = 0; i < 6; i++) queue.push(new Queued());
  if (round >= 3) queue.splice(round - 3, 5);
  debugger;
}`;

test.concurrent.for(["survivors", "t-test"])("by %s, a leak is weighed whole and by its net growth", async (rule) => {
  const project = makeProject({ "main.cjs": SCATTERED });
  const { stdout } = await project.tickflame(["leaks", "--json", "--rule", rule, "--iterations", "8", "main.cjs"]);
  const inTenthsOfMB = JSON.parse(stdout).leaks.map(({ name, retainedBytes, bytesPerIteration }) => [
    name,
    [retainedBytes, bytesPerIteration].map((bytes) => Math.round(bytes / 1e4) / 10),
  ]);
  expect(Object.fromEntries(inTenthsOfMB)).toMatchObject({
    Twice: [expect.closeTo(11, 0), 1],
    Keyed: [expect.closeTo(11, 0), 1],
    Queued: [expect.closeTo(26, 0), 1],
  });
});
