/** A failure that the user can act on. Its message names the bad value, where it came from, and what to do. */
export class TickflameError extends Error {
  override name = "TickflameError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
