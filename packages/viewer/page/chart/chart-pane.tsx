import { countOf, formatCount, printable } from "@tickflame/profile/model";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { Filter, IconButton, Tabs } from "../controls.tsx";
import { readInks } from "../palette.ts";
import { formatPlace, type Place, type Recording } from "../recording.ts";
import { useShortcuts } from "../shortcuts.ts";
import type { Theme } from "../theme.ts";
import { Chart, Facts } from "./chart.tsx";
import { ChartState } from "./chart-state.ts";
import { allocationFlame, timeFlame, type TreeDirection } from "./flame-graph.ts";
import { Overview } from "./overview.tsx";

export type ChartTab = "Request" | "Timeline" | "Flame graph" | "Allocations";

interface ChartPaneProps {
  recording: Recording;
  timeline: ChartState | undefined;
  tab: ChartTab;
  theme: Theme;
  matches: Uint8Array | null;
  selectedId: number | null;
  /** What the tab "Request" shows, in a run that has one. */
  waterfall: ComponentChildren;
  onTab(tab: ChartTab): void;
  onPlace(place: Place): void;
}

const ZOOM_STEP = 1.6;
const PAN_STEP_PX = 120;
const DIRECTIONS: Record<TreeDirection, string> = { "top-down": "Top-down", "bottom-up": "Bottom-up" };

function explainEmpty({ mode, ran }: Recording, tab: ChartTab): string {
  if (tab === "Allocations") return "No allocation of the traced classes was recorded here.";
  if (ran.length === 0) return "No instrumented function ran.";
  if (mode === "count")
    return "This run only counted calls, so it has no times to draw. Record without --count for those.";
  if (tab === "Timeline") return "No call is in the trace. The table's counts and totals still cover every call.";
  return "No time was measured here.";
}

/** Draws again when the chart changes, at most once a frame. */
function useRedraw(state: ChartState | undefined): void {
  const [, setDrawings] = useState(0);
  useLayoutEffect(() => {
    if (!state) return undefined;
    let frame = 0;
    state.onChange = () => {
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(() => setDrawings((count) => count + 1));
    };
    return () => {
      cancelAnimationFrame(frame);
      state.onChange = undefined;
    };
  }, [state]);
}

function formatRange({ content, range, span }: ChartState): string {
  const step = Math.max(span / 100, content.leastStep);
  return `${content.formatPosition(range.from, step)} – ${content.formatPosition(range.to, step)}`;
}

export function ChartPane(props: ChartPaneProps): JSX.Element {
  const { recording, timeline, tab, theme, matches, selectedId, waterfall, onTab, onPlace } = props;
  const [direction, setDirection] = useState<TreeDirection>("top-down");
  const [thread, setThread] = useState(-1);
  const [allocatedClass, setAllocatedClass] = useState(-1);
  const [acrossAwaits, setAcrossAwaits] = useState(true);
  const inks = useMemo(() => readInks(theme), [theme]);
  const state = useMemo(() => {
    if (tab === "Request") return undefined;
    if (tab === "Timeline") return timeline;
    const content =
      tab === "Allocations"
        ? allocationFlame(recording, direction, thread, allocatedClass)
        : timeFlame(recording, direction, thread, acrossAwaits);
    return content && new ChartState(content);
  }, [recording, timeline, tab, direction, thread, allocatedClass, acrossAwaits]);
  useRedraw(state);

  const tabs: ChartTab[] = ["Timeline", "Flame graph"];
  if (recording.allocations.length > 0 || recording.settings.allocations) tabs.push("Allocations");
  const isFlame = tab === "Flame graph" || tab === "Allocations";
  const zoomIn = (): void => state?.zoom(ZOOM_STEP);
  const zoomOut = (): void => state?.zoom(1 / ZOOM_STEP);
  useShortcuts({
    ...Object.fromEntries(tabs.map((name, index) => [index + 1, () => onTab(name)])),
    ...Object.fromEntries([..."w+="].map((key) => [key, zoomIn])),
    ...Object.fromEntries([..."s-"].map((key) => [key, zoomOut])),
    a: () => state?.pan(-PAN_STEP_PX),
    d: () => state?.pan(PAN_STEP_PX),
    0: () => state?.showAll(),
    f: () => state?.chosen && state.frame(state.chosen),
    b: () => isFlame && setDirection(direction === "top-down" ? "bottom-up" : "top-down"),
    escape: () => state?.select(undefined),
  });

  const classes = recording.allocations.map(({ name, file, line, count }) =>
    [printable(name), file !== null && formatPlace({ file, line }), formatCount(count)].filter(Boolean).join(" · "),
  );
  const threads = recording.threads.map(({ title }) => title);
  const matchCount = useMemo(() => matches?.reduce((sum, match) => sum + match, 0), [matches]);
  return (
    <section class="pane" aria-label="Charts">
      <div class="toolbar">
        <Tabs label="Chart" names={waterfall ? ["Request", ...tabs] : tabs} current={tab} onPick={onTab} />
        {isFlame && (
          <>
            <div class="segments">
              {Object.entries(DIRECTIONS).map(([value, name]) => (
                <button
                  key={value}
                  aria-pressed={value === direction}
                  onClick={() => setDirection(value as TreeDirection)}
                >
                  {name}
                </button>
              ))}
            </div>
            <Filter label="Thread" all="All threads" options={threads} value={thread} onPick={setThread} />
          </>
        )}
        {tab === "Flame graph" && recording.threads.some(({ asyncPaths }) => asyncPaths) && (
          <label
            class="check"
            title="Keeps what runs after an await under the calls that started it. Otherwise it is under whoever resumed it, as on the stack and in the tables"
          >
            <input type="checkbox" checked={acrossAwaits} onChange={() => setAcrossAwaits(!acrossAwaits)} />
            Across awaits
          </label>
        )}
        {tab === "Allocations" && (
          <Filter label="Class" all="All classes" options={classes} value={allocatedClass} onPick={setAllocatedClass} />
        )}
        {state && (
          <div class="zoom">
            {recording.sampled && tab !== "Allocations" && (
              <span class="legend" title="Code without probes. A colour stands for a dependency, and grey for Node.">
                <i class="swatch sampled" /> Sampled
              </span>
            )}
            <span class="range">{formatRange(state)}</span>
            <IconButton icon="minus" label="Zoom out" shortcut="S" onClick={zoomOut} />
            <IconButton icon="plus" label="Zoom in" shortcut="W" onClick={zoomIn} />
            <IconButton icon="fit" label="Show everything" shortcut="0" onClick={() => state.showAll()} />
          </div>
        )}
      </div>
      {state ? (
        <>
          {tab === "Timeline" && <Overview threads={recording.threads} state={state} inks={inks} />}
          <Chart
            name={tab}
            state={state}
            inks={inks}
            colours={recording.colours}
            firstSampledId={recording.functions.length}
            matches={matches}
            selectedId={selectedId}
            onPlace={onPlace}
          />
          <div class="status" role="status">
            {state.chosen ? (
              <Facts {...state.chosen} />
            ) : matchCount !== undefined ? (
              `The search matches ${countOf(matchCount, "function")}.`
            ) : (
              "The wheel zooms, and scrolls with Shift. Drag to move, click for the source, double-click to fill the view."
            )}
          </div>
        </>
      ) : tab === "Request" ? (
        waterfall
      ) : (
        <p class="empty">{explainEmpty(recording, tab)}</p>
      )}
    </section>
  );
}
