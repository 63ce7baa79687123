// The loader's options are environment variables, because those reach every process that a command starts.
import { TickflameError } from "@tickflame/profile";
import { readVariable, VARIABLES, type VariableValues } from "@tickflame/run";
import { OPTION_CHECKS } from "@tickflame/transform/options";
import type { SelectionOptions } from "@tickflame/transform/selection";

/** An entry with such a name sets `TICKFLAME_TYPESCRIPT`, which has the loader compile these files itself. */
export const NEEDS_COMPILING = /\.(?:[cm]?ts|[jt]sx)$/;

/** One item, or several as a JSON array. No separator would do: globs, paths and names may hold any of them. */
function list(text: string): unknown {
  if (!/^\[\s*["\]]/.test(text)) return text;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function flag(text: string): boolean | undefined {
  if (["1", "true"].includes(text)) return true;
  return ["0", "false"].includes(text) ? false : undefined;
}

const PARSERS: Record<keyof SelectionOptions, (text: string) => unknown> = {
  include: list,
  exclude: list,
  candidates: list,
  only: list,
  count: flag,
  clock: String,
  requests: flag,
  allocations: list,
  maxDepth: Number,
  root: String,
  rule: String,
  thresholdUs: Number,
  budgetPercent: Number,
};
const OPTIONS = Object.keys(PARSERS) as (keyof SelectionOptions)[];

export function optionsFromEnvironment(): SelectionOptions {
  const options: Record<string, unknown> = {};
  for (const option of OPTIONS) {
    const text = readVariable(option);
    if (!text?.trim()) continue;
    const check = OPTION_CHECKS[option];
    options[option] = PARSERS[option](text);
    if (!check.accepts(options[option])) {
      const expected = PARSERS[option] === list ? `${check.expected} in JSON` : check.expected;
      throw new TickflameError(`${VARIABLES[option]} takes ${expected}, not ${JSON.stringify(text)}.`);
    }
  }
  return options;
}

/** Has a member for every option, undefined where that isn't set, so that it replaces inherited ones. */
export function optionsToVariables(options: SelectionOptions): VariableValues {
  const entries = OPTIONS.map((option) => {
    const value = options[option];
    if (typeof value === "boolean") return [option, value ? "1" : "0"];
    return [
      option,
      value !== undefined && PARSERS[option] === list ? JSON.stringify([value].flat()) : value?.toString(),
    ];
  });
  return Object.fromEntries(entries);
}

/** One word of `NODE_OPTIONS`. */
export const quoteOption = (text: string): string => `"${text.replace(/["\\]/g, "\\$&")}"`;

export const preloadOption = (file: string): string => `--require ${quoteOption(file)}`;

/** A value for `NODE_OPTIONS` that also requires a file, ahead of the user's own preloads so that it sees them load. */
export function withPreload(nodeOptions: string | undefined, file: string): string {
  const preload = preloadOption(file);
  // Next.js 15 writes the options again in its own way, and makes one bad path of an option that is there twice.
  const spellings = [preload, ` --require=${file} `, ` --require=${quoteOption(file)} `];
  if (nodeOptions && spellings.some((spelling) => ` ${nodeOptions} `.includes(spelling))) return nodeOptions;
  // Under Yarn's Plug'n'Play, nothing of tickflame can be read before Yarn's own preload has run.
  const parts = process.versions.pnp ? [nodeOptions, preload] : [preload, nodeOptions];
  // An empty value leaves a space, because it too keeps Node from taking options from a file.
  return parts.filter((part) => typeof part === "string").join(" ");
}
