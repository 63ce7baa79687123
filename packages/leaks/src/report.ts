// The result of `tickflame leaks --json` and of `findLeaks`. People script against it, so it only ever gains members.

/** Welch's t-test of the first half of a series against the second. */
export interface TTest {
  p: number;
  /** The second half's mean less the first half's. */
  difference: number;
  /** The 95% confidence interval of `difference`. */
  interval: [number, number];
}

export interface LeakAllocationStack {
  count: number;
  /** Function names, innermost first, starting at the function that said `new`. */
  frames: string[];
  /** One for each frame, and only if any of them has a label. */
  labels?: (string | null)[];
  /** True if outer frames are missing. */
  cut: boolean;
  /** The `new` expression. */
  site: { file: string; line: number };
}

export interface Leak {
  name: string;
  /** The original source, from the project root. Null for a class of V8's or Node's. */
  file: string | null;
  line: number | null;
  /** `closure` counts the functions that were made from one piece of source. */
  kind: "object" | "closure";
  /** Live instances at each checkpoint after warm-up. */
  counts: number[];
  /** Their own size at each checkpoint, with their elements and tables but without the objects that they hold. */
  bytes: number[];
  /** At the last checkpoint: the leaked objects, and all that only they hold. Leaks are ranked by this. */
  retainedBytes: number;
  /** By how much that grows from one checkpoint to the next, as a mean. */
  bytesPerIteration: number;
  /** Which series grew, and so which one `tTest` is about. */
  measure: "counts" | "bytes";
  tTest: TTest;
  /** Why it is reported, in words. */
  reason: string;
  /** The shortest path from a root to one of the leaked objects. Empty if none is left. */
  retainers: string[];
  /** The name of another leak whose objects hold these, so that mending that one mends this. */
  heldBy: string | null;
  /** Where the class was allocated, most often first. Only with `--allocations`. */
  stacks?: LeakAllocationStack[];
  pid: number;
  /** Node's `threadId`: 0 for a main thread. */
  threadId: number;
}

export interface LeakReport {
  format: 1;
  leaks: Leak[];
  /** How many checkpoints were judged. If several threads gave some, the fewest of any thread that had enough. */
  checkpoints: number;
  /** What the reader should know: a pattern that matched nothing, growth that fell short of the rule. */
  warnings: string[];
}
