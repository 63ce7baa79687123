// Simulated programs, which can be run many times. An object is the number of the iteration that made it.
import { expect, test } from "vitest";
import type { Tally } from "../src/heap/history.ts";
import { Population } from "../src/verdict/rule.ts";
import { trendOf } from "../src/verdict/t-test.ts";

type Step = (alive: number[], now: number, below: (limit: number) => number) => number[];
const RUNS = Number(process.env.LEAKS_RUNS ?? 200);
const made = (count: number, now: number) => Array<number>(count).fill(now);

function simulate(step: Step, seed: number, iterations: number) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const below = (limit: number) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  let alive: number[] = [];
  const tallies = Array.from({ length: 3 + iterations }, (_, now): Tally => {
    alive = step(alive, now, below);
    const byAge = new Map<number, number>();
    for (const birth of alive) byAge.set(now - Math.floor(birth), (byAge.get(now - Math.floor(birth)) ?? 0) + 1);
    return { count: alive.length, bytes: alive.length * 16, byAge };
  });
  return new Population([tallies], { first: 3, last: 2 + iterations });
}

function share(step: Step, judge: (population: Population) => boolean, iterations = 20) {
  return Array.from({ length: RUNS }, (_, seed) => simulate(step, seed, iterations)).filter(judge).length / RUNS;
}
const leaks = (population: Population) => population.leaks() && !population.shrinks();
/** Noise is marked by a half. */
const keepUntil = (alive: number[], now: number, age: number) => alive.filter((b) => b % 1 === 0 || now - b < age);

const leaking: Record<string, Step> = {
  "one an iteration": (alive, now) => [...alive, now],
  "one every other iteration": (alive, now) => (now % 2 ? [...alive, now] : alive),
  "a varying number": (alive, now, below) => [...alive, ...made(1 + below(50), now)],
  "from a late start": (alive, now) => (now >= 10 ? [...alive, ...made(5, now)] : alive),
  "one under hundreds of short-lived": (alive, now, below) => [
    ...keepUntil(alive, now, 3),
    now,
    ...made(below(500), now + 0.5),
  ],
  "many beside some long-lived": (alive, now, below) => [
    ...keepUntil(alive, now, 8),
    ...made(30, now),
    ...made(below(20), now + 0.5),
  ],
  "a consumer that falls behind": (alive, now) => [...alive, ...made(10, now)].slice(3),
};

const queue: Step = (alive, now, below) => [...alive, ...made(below(21), now)].slice(below(21)).slice(0, 100);
const healthy: Record<string, Step> = {
  "a lazily made object": (alive, now) => (now === 12 ? [now] : alive),
  "a cache that is full by the last quarter": (alive, now) => [...alive, ...made(10, now)].slice(0, 180),
  "an LRU that is full by the last quarter": (alive, now) => [...alive, ...made(10, now)].slice(-180),
  "a pool": (alive, now, below) => [...alive, ...made(Math.max(0, below(100) - alive.length), now)],
  "a bounded queue": queue,
  "random eviction": (alive, now, below) => [...alive.filter(() => below(3) > 0), ...made(below(40), now)],
  "a backlog that drains": (alive, now) => (now === 0 ? made(100, 0) : [...alive.slice(3), now]),
};

test.each(Object.keys(leaking))("always finds %s", (name) => expect(share(leaking[name], leaks)).toBe(1));
test.each(Object.keys(healthy))("never reports %s", (name) => expect(share(healthy[name], leaks)).toBe(0));

// Now and then such a stack does nothing but grow for half the run, and then it is a leak by any evidence.
test("hardly ever reports a bounded stack", () => {
  const stack: Step = (alive, now, below) => [...alive.slice(0, below(100)), ...made(below(30), now)];
  expect(share(stack, leaks)).toBeLessThanOrEqual(0.01);
});

test("finds a steady leak in the fewest checkpoints allowed", () => {
  expect(share(leaking["one an iteration"], leaks, 8)).toBe(1);
});

test("the t-test alone reports a lazily made object and many bounded queues", () => {
  const grows = ({ counts }: Population) => trendOf(counts) > 0;
  expect(share(healthy["a lazily made object"], grows)).toBe(1);
  expect(share(queue, grows)).toBeGreaterThan(0.1);
});

test("a class swells if its objects grow, and not if there are only more of them", () => {
  const swells = (tallyAt: (now: number) => { count: number; bytes: number }) => {
    const tallies = Array.from({ length: 20 }, (_, now) => ({ ...tallyAt(now + 1), byAge: new Map() }));
    return new Population([tallies], { first: 0, last: 19 }).swells();
  };
  expect(swells((now) => ({ count: 10, bytes: 160 * now }))).toBe(true);
  expect(swells((now) => ({ count: 10 * now, bytes: 160 * now }))).toBe(false);
});
