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
