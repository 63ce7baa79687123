// Which chart the address asks for. Each is made when it is first wanted, and keeps its zoom while another is shown.
import { address, change, type Changes, choiceAt, indexAt, isOn, keep } from "../address.ts";
import type { Recording } from "../recording.ts";
import { addressOfChart, readChartAddress } from "./chart-address.ts";
import { ChartState } from "./chart-state.ts";
import { comparedFlame } from "./compared-flame.ts";
import type { ChartContent } from "./content.ts";
import { allocationFlame, timeFlame, type TreeDirection } from "./flame-graph.ts";
import { timelineContent } from "./timeline.ts";

export type ChartTab = "Request" | "Timeline" | "Flame graph" | "Allocations";

export interface FlameOptions {
  direction: TreeDirection;
  /** Indexes into the recording's lists, or -1 for all. */
  thread: number;
  allocatedClass: number;
  acrossAwaits: boolean;
  /** In a comparison: the boxes have the first run's widths. */
  isBefore: boolean;
}

/** Each holds a whole tree. */
const MOST_KEPT_FLAMES = 8;
const NAMES = { Timeline: "timeline", "Flame graph": "flame", Allocations: "allocations" };

const stateOf = (content: ChartContent | undefined): ChartState | undefined => content && new ChartState(content);

export class Charts {
  readonly tabs: ChartTab[];
  private readonly recording: Recording;
  private readonly timeline: ChartState | undefined;
  private readonly flames = new Map<string, ChartState | undefined>();
  /** By tab: the state that the address speaks of, and as of when. */
  private readonly addressed = new Map<ChartTab, { state: ChartState; generation: number }>();
  /** In this generation of the address the reader has changed the options, so a flame graph knows better than it. */
  private configuredIn = -1;

  constructor(recording: Recording) {
    this.recording = recording;
    this.timeline = stateOf(timelineContent(recording));
    this.tabs = recording.requests?.kept.length ? ["Request", "Timeline", "Flame graph"] : ["Timeline", "Flame graph"];
    if (recording.allocations.length > 0 || recording.settings.allocations) this.tabs.push("Allocations");
  }

  get tab(): ChartTab {
    const { compared, runningMs } = this.recording;
    const lacksTimeline = this.tabs[0] === "Timeline" && !this.timeline && runningMs > 0;
    return choiceAt("chart", this.tabs) ?? (compared || lacksTimeline ? "Flame graph" : this.tabs[0]);
  }

  get options(): FlameOptions {
    return {
      direction: choiceAt("direction", ["bottom-up"] as const) ?? "top-down",
      thread: indexAt("thread", this.recording.threads.length),
      allocatedClass: indexAt("class", this.recording.allocations.length),
      acrossAwaits: !isOn("stack"),
      isBefore: isOn("before"),
    };
  }

  /** Changes what the flame graphs are made from. What the address says of their boxes no longer holds then. */
  configure(changes: Changes): void {
    for (const tab of ["Flame graph", "Allocations"] as const) {
      keep(addressOfChart(NAMES[tab]));
      this.addressed.delete(tab);
    }
    this.configuredIn = address.generation;
    change(changes);
  }

  private flame(tab: "Flame graph" | "Allocations"): ChartState | undefined {
    const { recording, options, flames } = this;
    const key = JSON.stringify([tab, options]);
    if (!flames.has(key)) {
      const make = tab === "Allocations" ? allocationFlame : recording.compared ? comparedFlame : timeFlame;
      flames.set(key, stateOf(make(recording, options)));
      if (flames.size > MOST_KEPT_FLAMES) flames.delete(flames.keys().next().value!);
    }
    return flames.get(key);
  }

  /** Undefined if it has nothing to draw. */
  of(tab: ChartTab): ChartState | undefined {
    if (tab === "Request") return undefined;
    const state = tab === "Timeline" ? this.timeline : this.flame(tab);
    const known = this.addressed.get(tab);
    if (!state || (known?.state === state && known.generation === address.generation)) return state;
    state.onMove = undefined;
    const save = (): void => keep(addressOfChart(NAMES[tab], state));
    if (this.configuredIn === address.generation && tab !== "Timeline") save();
    else readChartAddress(NAMES[tab], state);
    state.onMove = save;
    this.addressed.set(tab, { state, generation: address.generation });
    return state;
  }
}
