// Options come from config files as well as from flags, so their types prove nothing.
import { inspect } from "node:util";
import { CLOCK_CHOICES, TickflameError } from "@tickflame/profile";
import type { SelectionOptions } from "./options.ts";

interface Check {
  expected: string;
  accepts(value: unknown): boolean;
}

function isText(value: unknown): boolean {
  return typeof value === "string" && value.trim() !== "";
}

function texts(what: string): Check {
  return { expected: `${what}, or an array of them`, accepts: (value) => [value].flat().every(isText) };
}

function oneOf(...choices: unknown[]): Check {
  const shown = choices.map((choice) => JSON.stringify(choice));
  return {
    expected: `${shown.slice(0, -1).join(", ")} or ${shown.at(-1)}`,
    accepts: (value) => choices.includes(value),
  };
}

function numeric(expected: string, accepts: (value: number) => boolean): Check {
  return { expected, accepts: (value) => Number.isFinite(value) && accepts(value as number) };
}

export const OPTION_CHECKS: Record<keyof SelectionOptions, Check> = {
  include: texts("a glob"),
  exclude: texts("a glob"),
  candidates: texts("the path of a candidate list"),
  only: texts("a file|name pattern"),
  count: oneOf(true, false),
  clock: oneOf(...CLOCK_CHOICES),
  requests: oneOf(true, false),
  allocations: texts("a class name"),
  maxDepth: numeric("a whole number of frames, 1 or more", (value) => Number.isInteger(value) && value >= 1),
  root: { expected: "the path of a folder", accepts: isText },
  rule: oneOf("budget", "mean"),
  thresholdUs: numeric("a number of microseconds, 0 or more", (value) => value >= 0),
  budgetPercent: numeric("a percentage, 0 or more", (value) => value >= 0),
};

/** @param ownOptions The host's own option names, which it checks itself. */
export function checkOptions(options: unknown, ownOptions: string[]): void {
  if (typeof options !== "object" || options === null || Array.isArray(options)) {
    throw new TickflameError(`tickflame's options must be an object, not ${inspect(options)}.`);
  }
  for (const [name, value] of Object.entries(options)) {
    if (value == null || ownOptions.includes(name)) continue;
    if (!Object.hasOwn(OPTION_CHECKS, name)) {
      const known = [...Object.keys(OPTION_CHECKS), ...ownOptions].join(", ");
      throw new TickflameError(`tickflame has no option "${name}". Its options are ${known}.`);
    }
    const check = OPTION_CHECKS[name as keyof SelectionOptions];
    if (!check.accepts(value)) {
      throw new TickflameError(`tickflame's option "${name}" takes ${check.expected}, not ${inspect(value)}.`);
    }
  }
}
