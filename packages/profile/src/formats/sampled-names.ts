// Other tools have no notion of a sampled frame or of a package, and most join frames by name. So the name says it all.
import type { Profile } from "../model/profile.ts";
import type { SampledFunction } from "../model/whole-run.ts";

const joinPlace = (...parts: (string | number | null)[]): string => parts.filter((part) => part !== null).join(":");

/** The shortest first. The last tells any two functions apart. */
const PLACES: ((fn: SampledFunction) => string)[] = [
  () => "",
  ({ file, line }) => ` ${joinPlace(file.slice(file.lastIndexOf("/") + 1), line)}`,
  ({ file, line, column }) => ` ${joinPlace(file, line, column)}`,
];

/** Names each sampled function like `parse [sampled: acorn]`, with as much of its place as makes the name its own. */
export function markSampled({ sampled }: Pick<Profile, "sampled">): Profile["sampled"] {
  if (!sampled) return null;
  const marked = sampled.map((fn) => ({ ...fn }));
  let unsettled = [...sampled.keys()];
  for (const placeOf of PLACES) {
    const uses = new Map<string, number>();
    for (const index of unsettled) {
      const fn = sampled[index];
      const name = (marked[index].name = `${fn.name}${placeOf(fn)} [sampled: ${fn.package}]`);
      uses.set(name, (uses.get(name) ?? 0) + 1);
    }
    unsettled = unsettled.filter((index) => uses.get(marked[index].name)! > 1);
  }
  return marked;
}
