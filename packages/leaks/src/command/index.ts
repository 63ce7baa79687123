export { addAllocationStacks } from "../allocation-stacks.ts";
export { HeapHistory } from "../heap/history.ts";
export { describeRetainers } from "../heap/retainers.ts";
export { type LeakOptions, type LeakSettings, resolveOptions, toMilliseconds } from "../options.ts";
export { type Search, watchCommand } from "../watch/watch-command.ts";
