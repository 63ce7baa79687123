import { type AllocatedClass, namedStacks, type Profile } from "@tickflame/profile";
import type { Leak, LeakReport } from "./report.ts";

/** The recording knows a class's file only if that file was instrumented, and may place a decorated class a line off. */
function findAllocations({ allocations }: Profile, leak: Leak): AllocatedClass | undefined {
  const named = leak.kind === "object" ? allocations.filter(({ name }) => name === leak.name) : [];
  const distance = ({ line }: AllocatedClass): number => Math.abs((line ?? 0) - (leak.line ?? 0));
  const inFile = named.filter(({ file }) => file === leak.file).sort((a, b) => distance(a) - distance(b));
  return inFile[0] ?? named.find(({ file }) => file === null);
}

/** Gives each leak the stacks that allocated its class, in the thread that leaks. */
export function addAllocationStacks({ leaks, warnings }: LeakReport, profile: Profile): void {
  for (const leak of leaks) {
    const allocated = findAllocations(profile, leak);
    leak.stacks = [];
    if (!allocated) {
      const advice = "Name it in --allocations, and see that instrumented code makes it with new.";
      if (leak.file !== null && leak.kind === "object")
        warnings.push(`No allocation of ${leak.name} was traced. ${advice}`);
      continue;
    }
    const stacks = allocated.stacks.filter(({ thread }) => {
      const { pid, threadId } = profile.threads[thread];
      return pid === leak.pid && threadId === leak.threadId;
    });
    leak.stacks = namedStacks(profile, { ...allocated, stacks }, "site").map(
      ({ count, frames, labels, cut, site }) => ({
        count,
        frames,
        ...(labels && { labels }),
        cut: cut ?? false,
        site: { file: site?.file ?? "", line: site?.line ?? 0 },
      }),
    );
  }
}
