import type { AllocatedClass } from "@tickflame/profile/model";
import type { Place } from "./recording.ts";

export interface AllocationSite extends Place {
  line: number;
  className: string;
  count: number;
}

/** Each class's count at each `new` expression, over all stacks and threads. */
export function listAllocationSites(allocations: AllocatedClass[]): AllocationSite[] {
  return allocations.flatMap(({ name, stacks }) => {
    const sites = new Map<string, AllocationSite>();
    for (const { site, frames, count } of stacks) {
      const functionId = frames[0] ?? null;
      const key = `${functionId}:${site.line}:${site.column}:${site.file}`;
      if (!sites.has(key)) sites.set(key, { className: name, file: site.file, line: site.line, functionId, count: 0 });
      sites.get(key)!.count += count;
    }
    return [...sites.values()];
  });
}
