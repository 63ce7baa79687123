// The `tickflame` entry point. Whatever is exported here is kept in every later release.
export { readProfile } from "@tickflame/run";
export {
  allocationTree,
  type AllocationTreeOptions,
  type CallNode,
  callTree,
  type CallTreeOptions,
  type DiffOptions,
  diffProfiles,
  type Frame,
  type FunctionDiff,
  type FunctionProfile,
  type Profile,
  type ProfileDiff,
  type RunOutcome,
  type ThreadProfile,
  TickflameError,
  type Timeline,
  walkTree,
} from "@tickflame/profile";
export { transform, type TransformOptions, type TransformResult } from "@tickflame/transform";
export { collectMetrics, type Metrics, type MetricsOptions } from "@tickflame/metrics";
export type { ExportFormat } from "@tickflame/profile/export";
export { type ExportOptions, exportProfile } from "@tickflame/run/export";
