// The model and what is computed from it alone. Nothing here needs Node, so a page can bundle it.
export { bottomUp, type CallNode, topDown, walkTree } from "./call-tree.ts";
export { messageOf, TickflameError } from "./error.ts";
export type { CarriedFunction, FirstPass } from "./first-pass.ts";
export { formatFunctionKey, labelledName } from "./function-key.ts";
export * from "./names-table.ts";
export { describeEnding, endedWell, explainOutcome, type RunOutcome } from "./outcome.ts";
export {
  allocationPaths,
  type Frame,
  inclusiveByGroup,
  type PathTable,
  TIME_CUT_NAME,
  timePaths,
} from "./path-table.ts";
export { printable } from "./printable.ts";
export {
  type AllocatedClass,
  type CallPaths,
  type Copy,
  type CopyTotal,
  type FunctionLocation,
  type FunctionProfile,
  type OpenCall,
  type Profile,
  type SingleWait,
  SLICE_RESUMED,
  SLICE_SAMPLED,
  SLICE_UNFINISHED,
  type Slices,
  type Spans,
  type ThreadIdentity,
  type ThreadProfile,
  type Timeline,
  type WaitSite,
} from "./profile.ts";
export { countOf, formatBytes, formatCount, formatMs, formatPercent, NOT_MEASURED } from "./quantities.ts";
export { isChosenThread, threadLabel } from "./thread-filter.ts";
export { fitsIn, type TreeLimits, type TreeRow, treeRows } from "./tree-rows.ts";
export * from "./clocks.ts";
export * from "./requests.ts";
export { type OutboundTreeRow, requestTree, type RequestTreeRow, waitKey, type WaitTreeRow } from "./request-tree.ts";
export * from "./whole-run.ts";
