// The tables of a snapshot, for its writer and its reader. Each is one record of Float64s, row after row.

export interface RowLayout<Field extends string = string> {
  recordType: number;
  /** Float64s in a row. */
  width: number;
  /** Where each field is in its row. */
  at: Record<Field, number>;
}

export type Row<Layout extends RowLayout> = Record<keyof Layout["at"], number>;

/* @__NO_SIDE_EFFECTS__ */
function layout<Field extends string>(recordType: number, at: Record<Field, number>): RowLayout<Field> {
  return { recordType, width: Object.keys(at).length, at };
}

export const FUNCTION_ROWS = layout(16, {
  functionId: 0,
  outermostCalls: 1,
  nestedCalls: 2,
  selfUs: 3,
  totalUs: 4,
  maxUs: 5,
  waitUs: 6,
  resumes: 7,
  innerOverheadUs: 8,
  /** Calls that were timed on the exact clock. */
  exactCalls: 9,
});

export const HISTOGRAM_ROWS = layout(17, { functionId: 0, bucket: 1, calls: 2 });

export const WAIT_ROWS = layout(18, { siteId: 0, endedWaits: 1, totalUs: 2, maxUs: 3, pendingWaits: 4 });

/** The calling-context tree. A row's index is its node, row 0 is the root, and a parent comes before its children. */
export const PATH_ROWS = layout(19, { parentNode: 0, functionId: 1, selfUs: 2, cutUs: 3 });

/** `pathNode` is -1 if the stack wasn't kept. */
export const ALLOCATION_ROWS = layout(20, { pathNode: 0, siteId: 1, classId: 2, objects: 3 });

/** `functionId` is -1 for a copy outside any function, and `copyKind` indexes `COPY_KINDS`. */
export const COPY_ROWS = layout(21, {
  functionId: 0,
  copyKind: 1,
  copies: 2,
  objects: 3,
  bytes: 4,
  transferredBytes: 5,
  totalUs: 6,
  partialCopies: 7,
});

/** The calls that are open, outermost first. */
export const STACK_ROWS = layout(22, { functionId: 0, startUs: 1, sliceFlags: 2 });

/** The brief functions that were timed at first and then only counted, so that their times are partial. */
export const BRIEF_ROWS = layout(24, { functionId: 0 });

/** The part of a site's waits in which the thread was stalled. Only the sampler finds stalls. */
export const BLOCKED_ROWS = layout(25, { siteId: 0, blockedUs: 1 });

/**
 * How long a function's calls lasted, waiting included, or a site's waits. `key` is twice the function's id, or twice
 * the site's plus 1. Those that ended and are in no bucket were too short for the ticks. `unknown` is 1 if some lasted
 * longer than could be seen.
 */
export const LATENCY_ROWS = layout(26, { key: 0, ended: 1, exact: 2, maxUs: 3, unknown: 4 });

/** A latency is divided by this before it gets a bucket, so that those reach to 35 minutes. */
export const LATENCY_SCALE = 16;

export const LATENCY_BUCKET_ROWS = layout(27, { key: 0, bucket: 1, count: 2 });

/**
 * The paths of async calls, across awaits. A row's index is its chain, row 0 is the empty one, and a parent comes
 * before its children. `functionId` is -1 for callers that weren't kept, and `calls` is 0 for a synchronous function.
 * `pathNode` is the tree's node for the stretches after an await, or 0.
 */
export const CHAIN_ROWS = layout(28, { parentChain: 0, functionId: 1, calls: 2, pathNode: 3 });

/** When the longest wait that ended at a site began. */
export const LONGEST_WAIT_ROWS = layout(29, { siteId: 0, startUs: 1 });

/**
 * The async calls that have waited and not ended, with the site and the start of their latest wait. A row whose `span`
 * is 0 is unused, and `functionId` is -1 for a file's top level. `siteId` is -1 for a call that has resumed, at `sinceUs`.
 * `runningUs` goes up to its latest wait.
 */
export const WAITING_ROWS = layout(30, {
  span: 0,
  functionId: 1,
  startUs: 2,
  runningUs: 3,
  parentFunction: 4,
  parentSpan: 5,
  siteId: 6,
  sinceUs: 7,
});
