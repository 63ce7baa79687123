// The events of a journal, as Float64s. Each has the fields of `EVENT`, and then those of its kind.

// Kinds.
export const SLICE = 0;
export const SPAN = 1;
/** Its lower flag indexes `COPY_KINDS`, and in place of a function its tag has the `id` of a `CopySiteRecord`, or 0. */
export const COPY = 2;
/** Its flags index `COLLECTION_KINDS`. */
export const COLLECTION = 3;

/** A flag of a copy: its sender had made none of its kind as large. Thinning spares it. */
export const LARGEST_COPY = 2;

export const COPY_KINDS = ["postMessage", "structuredClone"] as const;
export const COLLECTION_KINDS = ["minor", "major", "incremental", "weak callbacks"] as const;

/** The deepest stack that a thread records. */
export const DEPTHS = 262_144;

export const EVENT = { tag: 0, startUs: 1, endUs: 2 };
export const SPAN_EVENT = { runningUs: 3, span: 4, parentFunction: 5, parentSpan: 6 };
/** `cpuUs` is -1 if it is unknown, and `measuring` is twice the whole microseconds that measuring took, plus 1 if it was partial. */
export const COPY_EVENT = { functionId: 3, objects: 4, bytes: 5, transferredBytes: 6, cpuUs: 7, measuring: 8 };
/** By kind. */
export const EVENT_LENGTHS = [3, 7, 9, 3];

export function packTag(kind: number, flags: number, depth: number, functionId: number): number {
  return kind + 8 * (flags + 4 * (depth + DEPTHS * functionId));
}

export const kindOfTag = (tag: number): number => tag & 7;
export const flagsOfTag = (tag: number): number => (tag >> 3) & 3;
export const depthOfTag = (tag: number): number => (tag >> 5) & (DEPTHS - 1);
export const functionOfTag = (tag: number): number => Math.floor(tag / (32 * DEPTHS));
