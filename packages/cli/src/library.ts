// The `tickflame` entry point. Whatever is exported here is kept in every later release.
export { readProfile, TickflameError } from "@tickflame/profile";
export type { FunctionProfile, Profile, ThreadProfile, Timeline } from "@tickflame/profile";
export { transform, type TransformOptions, type TransformResult } from "@tickflame/transform/hosts/library";
export { collectMetrics } from "@tickflame/metrics";
export type { Metrics, MetricsOptions } from "@tickflame/metrics";
export { type CallNode, type Frame, walkTree } from "@tickflame/profile/call-tree";
export { allocationTree, callTree } from "@tickflame/profile/profile-trees";
export type { AllocationTreeOptions, CallTreeOptions } from "@tickflame/profile/profile-trees";
export { type DiffOptions, diffProfiles, type FunctionDiff, type ProfileDiff } from "@tickflame/profile/diff";
export { type ExportFormat, type ExportOptions, exportProfile } from "@tickflame/profile/export";
