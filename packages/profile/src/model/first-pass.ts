// What the survey of `narrow` found and a later pass has no times for. It is kept apart from that pass's own figures.
import type { Breakdown } from "./whole-run.ts";

export interface CarriedFunction {
  file: string;
  name: string;
  /** Missing in a run of an older release. */
  label?: string | null;
  line: number | null;
  /** Exact, from whichever pass counted them. Null if neither did. */
  calls: number | null;
  /** As in the survey's `functions` or `sampled`. */
  selfMs: number;
  totalMs: number;
  longestRunMs: number | null;
  fromSamples: boolean;
}

export interface FirstPass {
  /** The survey's run. */
  id: string;
  breakdown: Breakdown | null;
  /** The most self time first. */
  functions: CarriedFunction[];
}
