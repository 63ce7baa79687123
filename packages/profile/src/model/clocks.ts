// The clocks. Flags, option checks, the planner, the recorder and the readers all go by this table.

export interface Clock {
  /** When the probes go by the helper's ticks, and don't read the time themselves. */
  ticks: "never" | "when hot" | "always";
  /**
   * Which functions get probes that time their calls. `most` spares the brief ones. The others are counted, and on a clock that
   * times only `async` ones, for their waits, all times come from the sampler.
   */
  times: "all" | "most" | "async";
}

export const CLOCKS = {
  auto: { ticks: "when hot", times: "most" },
  tick: { ticks: "always", times: "all" },
  exact: { ticks: "never", times: "all" },
  sample: { ticks: "when hot", times: "async" },
} as const satisfies Record<string, Clock>;

export type ClockChoice = keyof typeof CLOCKS;
export const CLOCK_CHOICES = /* @__PURE__ */ Object.keys(CLOCKS) as ClockChoice[];
