// The probes that only Node's runtime has.
import type { Probes, Register1 } from "../probes.ts";
import { RESUMES, STATS } from "../memory.ts";
import { countStep } from "../record/clock.ts";
import { stats } from "../record/state.ts";
import { makeTopLevelFrame } from "../record/top-level-waits.ts";
import { returns } from "../record/waiting-calls.ts";
import { asyncReturns } from "./async-returns.ts";
import { makeReturnProbe } from "./plain-returns.ts";

const { defineProperty } = Reflect;

returns.follower = asyncReturns;

export function addNodeProbes(
  probes: Probes,
  firstFunction: number,
  firstSite: number,
  { 4: settings }: Parameters<Register1>,
): void {
  // Not by assignment, which a setter on the program's `Object.prototype` would take.
  const add = (name: keyof Probes, value: unknown): boolean =>
    defineProperty(probes, name, { __proto__: null, value } as PropertyDescriptor);
  add("t", () => makeTopLevelFrame(firstSite));
  add("y", (value: unknown, id: number) => {
    stats[(firstFunction + id) * STATS + RESUMES] += countStep;
    return value;
  });
  add("w", settings.requests === true ? makeReturnProbe(firstFunction, firstSite) : undefined);
}
