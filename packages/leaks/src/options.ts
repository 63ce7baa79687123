import { inspect } from "node:util";
import { compilePatterns, type FunctionPatterns, splitPatterns, TickflameError } from "@tickflame/profile";
import { findRoot } from "@tickflame/run";

export interface LeakOptions {
  /** How many checkpoints to judge, after warm-up. At least 8. Default: 20. */
  iterations?: number;
  /** How many checkpoints to leave out at the start. Default: 3. */
  warmup?: number;
  /** `survivors`, the default, wants objects that stay. `t-test` reports any significant growth. */
  rule?: "survivors" | "t-test";
  /** Classes for which any change at all is a leak. This and the next two take names, or `file|name` patterns. */
  strict?: string | string[];
  /** Classes that are never reported. */
  ignore?: string | string[];
  /** Only these classes are reported. */
  class?: string | string[];
  /** In seconds, for the whole search. */
  timeout?: number;
  /** The folder that files are relative to. Default: the project root. */
  root?: string;
}

/** Checked options, as plain data that can go to another thread. */
export interface LeakSettings {
  iterations: number;
  warmup: number;
  /** The default warm-up gives way if the program ends early, so it needs snapshots too. */
  warmupGivesWay: boolean;
  rule: "survivors" | "t-test";
  strict: string[];
  ignore: string[];
  class: string[];
  timeoutMs: number | undefined;
  root: string;
  /** What goes before an option's name in a message. */
  prefix: string;
}

export const LEAST_CHECKPOINTS = 8;
const KNOWN = ["iterations", "warmup", "rule", "strict", "ignore", "class", "timeout", "root"];
/** The longest delay that a timer takes. */
const MOST_SECONDS = 2_147_483;

function refuse(origin: string, wanted: string, value: unknown): never {
  throw new TickflameError(`${origin} takes ${wanted}, not ${inspect(value)}.`);
}

export function toMilliseconds(origin: string, seconds: unknown): number {
  const isValid = typeof seconds === "number" && seconds > 0 && seconds <= MOST_SECONDS;
  return isValid ? seconds * 1000 : refuse(origin, `a number of seconds above 0 and up to ${MOST_SECONDS}`, seconds);
}

/** A bare name stands for that name in any file. */
export function patternsOf(settings: LeakSettings, option: "strict" | "ignore" | "class"): FunctionPatterns {
  const entries = splitPatterns(settings[option], settings.prefix + option);
  const withFiles = entries.map(({ text, origin }) => ({ text: text.includes("|") ? text : `*|${text}`, origin }));
  return compilePatterns(withFiles, settings.root);
}

export function resolveOptions(options: LeakOptions, prefix: string): LeakSettings {
  const unknown = Object.keys(options).find((name) => !KNOWN.includes(name));
  if (unknown) throw new TickflameError(`There is no ${prefix}${unknown}. The options are ${KNOWN.join(", ")}.`);
  const whole = (name: "iterations" | "warmup", fallback: number, least: number): number => {
    const value = options[name] ?? fallback;
    const isValid = Number.isSafeInteger(value) && value >= least;
    return isValid ? value : refuse(prefix + name, `a whole number of at least ${least}`, value);
  };
  const list = (name: "strict" | "ignore" | "class"): string[] => {
    const values = [options[name] ?? []].flat();
    const isValid = values.every((value) => typeof value === "string" && /[^\s,]/.test(value));
    return isValid ? values : refuse(prefix + name, "class names or file|name patterns", options[name]);
  };
  const { rule = "survivors", root, timeout } = options;
  if (rule !== "survivors" && rule !== "t-test") refuse(`${prefix}rule`, "survivors or t-test", rule);
  if (root !== undefined && typeof root !== "string") refuse(`${prefix}root`, "a folder", root);
  const settings: LeakSettings = {
    iterations: whole("iterations", 20, LEAST_CHECKPOINTS),
    warmup: whole("warmup", 3, 0),
    warmupGivesWay: options.warmup === undefined,
    rule,
    strict: list("strict"),
    ignore: list("ignore"),
    class: list("class"),
    timeoutMs: timeout === undefined ? undefined : toMilliseconds(`${prefix}timeout`, timeout),
    root: findRoot(root),
    prefix,
  };
  // A malformed pattern is refused before the program starts, and not after minutes of snapshots.
  for (const option of ["strict", "ignore", "class"] as const) patternsOf(settings, option);
  return settings;
}
