// Our work shares the program's heap, and running out of that ends the program.

const MB = 2 ** 20;
/** Node's own limit is at least this, so less work than a part of it needs no look at the heap. */
const SMALL_HEAP_MB = 512;
const SMALL_WORK_BYTES = 16 * MB;

/** `heap_size_limit` also counts the young generation, in which nothing can stay. */
function oldSpaceLimitMb(): number {
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(" ");
  const given = [...flags.matchAll(/--max[-_](?:old[-_]space|heap)[-_]size[= ](\d+)/g)].at(-1)?.[1];
  // The flag overrides a worker's own limit.
  const { resourceLimits } = process.getBuiltinModule("node:worker_threads");
  return Number(given) || resourceLimits.maxOldGenerationSizeMb || Infinity;
}

let limitMb: number | undefined;

/** Undefined if the heap has room for so much more. Otherwise, how to give it that. */
export function heapShortage(bytes: number): string | undefined {
  limitMb ??= oldSpaceLimitMb();
  // Loading node:v8 takes longer than most files do.
  if (bytes < SMALL_WORK_BYTES && limitMb >= SMALL_HEAP_MB) return undefined;
  const v8 = process.getBuiltinModule("node:v8");
  const oldSpaces = v8.getHeapSpaceStatistics().filter(({ space_name }) => !/^(?:new|read_only)_/.test(space_name));
  const neededBytes = oldSpaces.reduce((sum, space) => sum + space.space_used_size, bytes);
  if (neededBytes < Math.min(limitMb * MB, v8.getHeapStatistics().heap_size_limit)) return undefined;
  const mb = Math.ceil((1.5 * neededBytes) / MB);
  const { isMainThread } = process.getBuiltinModule("node:worker_threads");
  const forWorker = isMainThread ? "" : ` or the worker's maxOldGenerationSizeMb to ${mb}`;
  return `needs more memory than Node allows. Set NODE_OPTIONS=--max-old-space-size=${mb}${forWorker}, or exclude the file.`;
}
