import { namedStacks } from "@tickflame/profile/allocation-stacks";
import type { AllocatedClass, Profile } from "@tickflame/profile/model";
import type { Leak } from "./report.ts";

/** The recording knows a class's file only if that file was instrumented, and may place a decorated class a line off. */
function findAllocations({ allocations }: Profile, leak: Leak): AllocatedClass | undefined {
  const named = leak.kind === "object" ? allocations.filter(({ name }) => name === leak.name) : [];
  const distance = ({ line }: AllocatedClass): number => Math.abs((line ?? 0) - (leak.line ?? 0));
  const inFile = named.filter(({ file }) => file === leak.file).sort((a, b) => distance(a) - distance(b));
  return inFile[0] ?? named.find(({ file }) => file === null);
}

/** Gives each leak the stacks that allocated its class, in the thread that leaks. */
export function addAllocationStacks(leaks: Leak[], profile: Profile): void {
  for (const leak of leaks) {
    const allocated = findAllocations(profile, leak);
    if (!allocated) continue;
    const stacks = allocated.stacks.filter(({ thread }) => {
      const { pid, threadId } = profile.threads[thread];
      return pid === leak.pid && threadId === leak.threadId;
    });
    leak.stacks = namedStacks(profile, { ...allocated, stacks }, "site").map(({ count, frames, cut, site }) => ({
      count,
      frames,
      cut: cut ?? false,
      site: { file: site?.file ?? "", line: site?.line ?? 0 },
    }));
  }
}
