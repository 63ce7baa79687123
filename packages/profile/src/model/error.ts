/** A failure that the user can act on. Its message names the bad value, where it came from, and what to do. */
export class TickflameError extends Error {
  override name = "TickflameError";
}

/** It doesn't use `instanceof`, because errors also come from other realms. */
export function messageOf(error: unknown): string {
  return typeof error === "object" && error !== null && "message" in error ? String(error.message) : String(error);
}
