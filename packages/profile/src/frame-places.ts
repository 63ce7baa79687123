// Functions with probes and sampled ones, seen alike.
import type { Profile } from "./model/profile.ts";
import type { SampledFunction } from "./model/whole-run.ts";
import { originOf, packageNamer } from "./package-of.ts";

export interface Place {
  file: string;
  name: string;
  /** Sampled code has none. */
  label?: string | null;
  line: number | null;
}

export interface FramePlace extends Place, Pick<SampledFunction, "package" | "origin"> {}

export const placeOf = ({ file, name, label = null, line }: Place): Place => ({ file, name, label, line });

export const isSameFunction = (one: Place, other: Place): boolean => one.name === other.name && one.file === other.file;

const known = new WeakMap<Profile, FramePlace[]>();

/** By frame id. Kept, because naming packages reads the disk. */
export function framePlaces(profile: Profile): FramePlace[] {
  let places = known.get(profile);
  if (places) return places;
  const packageOf = packageNamer(profile.root);
  const probed = profile.functions.map(({ file, name, label, line }): FramePlace => {
    const origin = originOf(file);
    return { file, name, label, line, package: packageOf(file), origin };
  });
  known.set(profile, (places = [...probed, ...(profile.sampled ?? [])]));
  return places;
}

/** A place that the user can open and change: not a regular expression's or WebAssembly's frame. */
export const isOwnSource = ({ origin, line, name }: FramePlace): boolean =>
  origin === "own" && line !== null && !name.startsWith("RegExp: ");
