import { watchCollections } from "./collections.ts";
import type { SourceHost, TimeSource } from "./time-source.ts";

export { copySiteNamer } from "./copy-sites.ts";
export { leftOutUs } from "./left-out.ts";
export { callSites } from "./places.ts";
export { Sampler, type SamplerSetup } from "./sampler.ts";
export type { SourceHost, TimeSource } from "./time-source.ts";

/** The sources that every thread has. The sampler joins them when a host or a clock asks for it. */
export const TIME_SOURCES: ((host: SourceHost) => TimeSource)[] = [watchCollections];
export { readBusyUs, threadCpuUs } from "./thread-times.ts";
