// The `tickflame` entry point. Whatever is exported here is kept in every later release.
export { readProfile, TickflameError } from "@tickflame/profile";
export type { FunctionProfile, Profile, ThreadProfile, Timeline } from "@tickflame/profile";
export { transform, type TransformOptions, type TransformResult } from "@tickflame/transform/hosts/library";
export { collectMetrics } from "@tickflame/metrics";
export type { Metrics, MetricsOptions } from "@tickflame/metrics";
