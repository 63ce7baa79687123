export * from "./model/index.ts";
export { namedStacks } from "./allocation-stacks.ts";
export { type Candidate, chooseCandidates } from "./candidate-rule.ts";
export { carryOver } from "./carry-over.ts";
export { chooseSampledCandidates, type DependencyCandidate, type SampledCandidate } from "./sampled-candidates.ts";
export { clocksDiffer, describeClock, filesDiffer, isNarrowed, MODE_NAMES } from "./comparable.ts";
export { type DiffOptions, diffProfiles, type FunctionDiff, type ProfileDiff } from "./diff.ts";
export { formatCandidateDebug, formatCandidateList, listOfCandidateDebug } from "./formats/candidates.ts";
export { isChromeTrace, streamChromeTrace } from "./formats/chrome.ts";
export {
  busyMsOf,
  type Findings,
  findingsOf,
  groupStalls,
  type HotPlace,
  type ModulePackage,
  modulesMs,
  tableFor,
} from "./findings.ts";
export {
  describeBreakdown,
  describeFindings,
  describeHeldBy,
  describeHolder,
  describeOwnPart,
  describeHotPlace,
  describePlace,
  describeShortfall,
  describeStallGroup,
  fileAndLine,
  formatShare,
  PART_NAMES,
  shortName,
  withinPackage,
} from "./findings-text.ts";
export { isSameFunction, type Place } from "./frame-places.ts";
export { withNodeFramesFolded } from "./node-frames.ts";
export {
  causeOf,
  describeCulprit,
  describeUnrecorded,
  isOfRoute,
  requestCaveats,
  requestLines,
  routeName,
  tellingRequests,
} from "./request-causes.ts";
export { findRequests, type RequestDetail, requestDetail, type RequestStep } from "./request-rows.ts";
export { type StallRow, stallRows } from "./stall-rows.ts";
export type { FunctionGroup } from "./function-groups.ts";
export {
  compilePatterns,
  type FunctionName,
  type FunctionPatterns,
  parsePatterns,
  type PatternEntry,
  splitPatterns,
} from "./function-pattern.ts";
export { packageNamer } from "./package-of.ts";
export {
  allocationTree,
  type AllocationTreeOptions,
  callTree,
  type CallTreeOptions,
  requireTimes,
} from "./profile-trees.ts";
export { withAsyncCallers } from "./async-callers.ts";
export { buildProfile, type ReadOptions } from "./read/build-profile.ts";
export { readJournal } from "./read/read-journal.ts";
export {
  type CopyRow,
  isMostlyOverhead,
  makeReport,
  type Report,
  type SampledRow,
  SORT_KEYS,
  type SortKey,
  sortRows,
  type ThreadRow,
  type WaitRow,
} from "./report.ts";
export { projectNameOf } from "./package-of.ts";
export { briefReport } from "./brief-report.ts";
export type { TimeRegression } from "./time-gate.ts";
