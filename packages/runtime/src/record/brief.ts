// Probes that a function can switch, for good, to a bare counter. A brief function does, once it is called often on a
// hot thread.
import * as at from "../memory.ts";
import { count, enter } from "./calls.ts";
import { clock } from "./clock.ts";
import { counts, stats } from "./state.ts";

/** Few enough that V8 has seldom optimised the function or its callers by then. */
const LEAST_CALLS = 500;
/** A getter or a proxy can make a function slow although its text is brief. */
const MOST_MEAN_US = 3;

const { freeze } = Object;

/**
 * One function's switch. V8 takes a frozen array's element for a constant, and an added member too. So code that it
 * optimises after the switch holds the counter alone, and no call to `enter` or `exit`.
 */
export class Switch {
  declare flipped?: true;
}
Object.setPrototypeOf(Switch.prototype, null);

/** What a brief function does until it is switched. */
function enterBrief(id: number, own: Switch): number {
  const calls = counts[2 * id];
  const totalUs = stats[id * at.STATS + at.TOTAL];
  // In this order V8 has seen every comparison run before it optimises a caller.
  if (calls >= LEAST_CALLS && totalUs >= 0 && totalUs <= calls * MOST_MEAN_US && clock.hot) {
    stats[id * at.STATS + at.BRIEF] = 1;
    own.flipped = true;
  }
  return enter(id);
}

export function makeSwitches(functionCount: number): readonly Switch[] {
  const made: Switch[] = [];
  for (let id = 0; id < functionCount; id++) made[id] = new Switch();
  return freeze(made);
}

export function makeBriefProbe(firstFunction: number, functionCount: number): (id: number) => number {
  const switches = makeSwitches(functionCount);
  return (id) => {
    if (!switches[id].flipped) return enterBrief(firstFunction + id, switches[id]);
    count(firstFunction + id);
    return 0;
  };
}
