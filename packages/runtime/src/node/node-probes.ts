// The probes that only Node's runtime has.
import type { Probes, Register1 } from "../probes.ts";
import { makeTopLevelFrame } from "../record/top-level-waits.ts";

const { defineProperty } = Reflect;

export function addNodeProbes(
  probes: Probes,
  _firstFunction: number,
  firstSite: number,
  _file: Parameters<Register1>,
): void {
  // Not by assignment, which a setter on the program's `Object.prototype` would take.
  defineProperty(probes, "t", { __proto__: null, value: () => makeTopLevelFrame(firstSite) } as PropertyDescriptor);
}
