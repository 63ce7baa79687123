// The probes that only Node's runtime has.
import { isOnSampleClock } from "@tickflame/profile/model";
import type { Probes, Register1 } from "../probes.ts";
import { makeYieldCounter } from "../record/calls.ts";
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
  add("y", isOnSampleClock(settings) ? makeYieldCounter(firstFunction) : undefined);
  add("w", settings.requests === true ? makeReturnProbe(firstFunction, firstSite) : undefined);
}
