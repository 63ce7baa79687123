// Whether the figures of two runs mean the same, for comparing them and for adding them up.
import type { ClockChoice } from "./model/clocks.ts";
import type { FunctionLocation, Profile } from "./model/profile.ts";

export const MODE_NAMES = { survey: "a survey", narrowed: "a narrowed run", count: "a --count run" };

export const keyOf = ({ file, name }: Pick<FunctionLocation, "file" | "name">): string => `${file}\0${name}`;
export const isNarrowed = ({ mode, settings }: Profile): boolean => mode === "narrowed" || settings.narrowed === true;

/** False where either run didn't store its `--include` and `--exclude`. */
export function filesDiffer({ filesDigest: one }: Profile, { filesDigest: other }: Profile): boolean {
  return one !== undefined && other !== undefined && one !== other;
}

function chosenClock({ mode, settings }: Profile): ClockChoice {
  return settings.clock ?? (mode === "narrowed" && !settings.allocations ? "exact" : "auto");
}

/**
 * Whether two timed runs were made to measure in different ways. Two runs on `auto` weren't, though only one of them
 * may have grown hot enough to tick.
 */
export function clocksDiffer(one: Profile, other: Profile): boolean {
  const chosen = [one, other].map(chosenClock);
  if (chosen[0] === chosen[1]) return (one.clock === null) !== (other.clock === null);
  return one.clock !== other.clock || !chosen.includes("auto");
}

/** What follows "is": `on the exact clock`. */
export function describeClock(profile: Profile): string {
  const chosen = chosenClock(profile);
  if (profile.clock === null) return "without times";
  return `on the ${chosen === "auto" ? profile.clock : chosen} clock`;
}
