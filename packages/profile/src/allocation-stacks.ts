import type { AllocatedClass, AllocationStack, Profile } from "./model/profile.ts";

export interface NamedStack {
  count: number;
  /** Function names, innermost first, starting at the function that said `new`. */
  frames: string[];
  /** One for each frame, and only if any of them has a label. */
  labels?: (string | null)[];
  /** Only if outer frames are missing. */
  cut?: true;
  /** Only by site. */
  site?: AllocationStack["site"];
}

/** A class's stacks, merged over threads, and by `function` also over `new` expressions. The commonest is first. */
export function namedStacks({ functions }: Profile, { stacks }: AllocatedClass, by: "function" | "site"): NamedStack[] {
  const merged = new Map<string, NamedStack>();
  for (const { count, frames, cut, site } of stacks) {
    const details = { ...(cut && { cut }), ...(by === "site" && { site }) };
    const key = JSON.stringify([frames, details]);
    const [names, labels] = [frames.map((id) => functions[id].name), frames.map((id) => functions[id].label)];
    const stack = merged.get(key) ?? { count: 0, frames: names, ...(labels.some(Boolean) && { labels }), ...details };
    stack.count += count;
    merged.set(key, stack);
  }
  return [...merged.values()].sort((a, b) => b.count - a.count);
}
