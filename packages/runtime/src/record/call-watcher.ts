// How `--requests` hears of calls that wait. Nothing here may throw, and a page has none of it.

/** One call of an async function, an async generator, or a plain function that has returned a promise. */
export interface WatchedCall {
  /** It leaves the stack, at a site of the thread. */
  wait(site: number): void;
  /** That wait is over. Either `wait` or `end` comes next. */
  resume(): void;
  end(): void;
}

export interface CallWatcher {
  /** A call that has just gone on the stack at `depth`. Undefined if it is none of a request's. */
  begin(id: number, depth: number): WatchedCall | undefined;
  /**
   * A plain function that is about to return a promise from `depth`. It waits at `site` until `end`, with no `resume`.
   * A promise that proves to have taken on another's state may be given `end` again, later.
   */
  beginReturned(id: number, depth: number, site: number): Pick<WatchedCall, "end"> | undefined;
}

/** Undefined until the first request. */
export const watching: { watcher: CallWatcher | undefined } = { watcher: undefined };
