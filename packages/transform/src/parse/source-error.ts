import { TickflameError } from "@tickflame/profile";

/** A source that can't be instrumented: it doesn't parse, or it is past a limit. Hosts use the file as it is. */
export class SourceError extends TickflameError {
  readonly file: string;
  /** From 1. Absent when the whole file is refused. */
  readonly line: number | undefined;
  /** From 1, as editors count. */
  readonly column: number | undefined;
  /** The message without the place. */
  readonly reason: string;

  constructor(file: string, reason: string, position?: { line: number; column: number }) {
    super(`${file}${position ? `:${position.line}:${position.column}` : ""}: ${reason}`);
    this.file = file;
    this.line = position?.line;
    this.column = position?.column;
    this.reason = reason;
  }
}

/** The heap is too small for the source here and now, which says nothing of the source. */
export class HeapError extends SourceError {}
