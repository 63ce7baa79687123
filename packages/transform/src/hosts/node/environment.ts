// The loader's options are environment variables, because those reach every process that a command starts.
import { TickflameError } from "@tickflame/profile/error";
import { OPTION_CHECKS } from "../../check-options.ts";
import type { SelectionOptions } from "../../options.ts";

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

const VARIABLES: Record<keyof SelectionOptions, [name: string, parse: (text: string) => unknown]> = {
  include: ["TICKFLAME_INCLUDE", list],
  exclude: ["TICKFLAME_EXCLUDE", list],
  candidates: ["TICKFLAME_CANDIDATES", list],
  only: ["TICKFLAME_ONLY", list],
  count: ["TICKFLAME_COUNT", flag],
  clock: ["TICKFLAME_CLOCK", String],
  allocations: ["TICKFLAME_ALLOCATIONS", list],
  maxDepth: ["TICKFLAME_MAX_DEPTH", Number],
  root: ["TICKFLAME_ROOT", String],
  rule: ["TICKFLAME_RULE", String],
  thresholdUs: ["TICKFLAME_THRESHOLD_US", Number],
  budgetPercent: ["TICKFLAME_BUDGET", Number],
};

/** An empty variable counts as unset. */
export function optionsFromEnvironment(env: NodeJS.ProcessEnv): SelectionOptions {
  const options: Record<string, unknown> = {};
  for (const [option, [variable, parse]] of Object.entries(VARIABLES)) {
    const text = env[variable];
    if (!text?.trim()) continue;
    const check = OPTION_CHECKS[option as keyof SelectionOptions];
    options[option] = parse(text);
    if (!check.accepts(options[option])) {
      const expected = parse === list ? `${check.expected} in JSON` : check.expected;
      throw new TickflameError(`${variable} takes ${expected}, not ${JSON.stringify(text)}.`);
    }
  }
  return options;
}

/** Has a member for every variable, undefined where the option isn't set, so that it replaces inherited ones. */
export function optionsToEnvironment(options: SelectionOptions): NodeJS.ProcessEnv {
  const entries = Object.entries(VARIABLES).map(([option, [variable, parse]]) => {
    const value = options[option as keyof SelectionOptions];
    return [variable, value !== undefined && parse === list ? JSON.stringify([value].flat()) : value?.toString()];
  });
  return Object.fromEntries(entries);
}

/** A value for `NODE_OPTIONS` that also requires a file, ahead of the user's own preloads so that it sees them load. */
export function withPreload(nodeOptions: string | undefined, file: string): string {
  const preload = `--require "${file.replace(/["\\]/g, "\\$&")}"`;
  if (nodeOptions?.includes(preload)) return nodeOptions;
  // Under Yarn's Plug'n'Play, nothing of tickflame can be read before Yarn's own preload has run.
  const parts = process.versions.pnp ? [nodeOptions, preload] : [preload, nodeOptions];
  return parts.filter(Boolean).join(" ");
}
