import { countOf, formatCount, printable } from "@tickflame/profile/model";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { beginStep, type Changes } from "../address.ts";
import { Filter, IconButton, Segments, Tabs } from "../controls.tsx";
import { focusAfterDrawing } from "../focus.ts";
import { cssColour, GREW, readInks, SHRANK } from "../palette.ts";
import { formatPlace, type Place, type Recording } from "../recording.ts";
import { useShortcuts } from "../shortcuts.ts";
import type { Theme } from "../theme.ts";
import { Chart, Facts, frameChosen } from "./chart.tsx";
import type { ChartState } from "./chart-state.ts";
import type { Charts, ChartTab } from "./charts.ts";
import { MatchStepper } from "./match-stepper.tsx";
import { Overview } from "./overview.tsx";

interface ChartPaneProps {
  recording: Recording;
  charts: Charts;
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

function Legend({
  recording,
  tab,
  theme,
}: Pick<ChartPaneProps, "recording" | "theme"> & { tab: ChartTab }): JSX.Element | null {
  if (recording.compared && tab === "Flame graph") {
    return (
      <span
        class="legend"
        title="Against the same call path in the other run. Grey changed little, and stripes are sampled code."
      >
        <i class="swatch" style={{ background: cssColour(GREW + 2, theme) }} /> Grew
        <i class="swatch" style={{ background: cssColour(SHRANK + 2, theme) }} /> Shrank
      </span>
    );
  }
  if (!recording.sampled || tab === "Allocations") return null;
  return (
    <span class="legend" title="Code without probes. A colour stands for a dependency, and grey for Node.">
      <i class="swatch sampled" /> Sampled
    </span>
  );
}

export function ChartPane(props: ChartPaneProps): JSX.Element {
  const { recording, charts, theme, matches, selectedId, waterfall, onTab, onPlace } = props;
  const { tab, options } = charts;
  const { direction, thread, allocatedClass, acrossAwaits, isBefore } = options;
  const inks = useMemo(() => readInks(theme), [theme]);
  const state = charts.of(tab);
  useRedraw(state);

  function configure(changes: Changes): void {
    beginStep();
    charts.configure(changes);
  }
  function goToTab(name: ChartTab): void {
    focusAfterDrawing("Charts");
    onTab(name);
  }
  const turn = (isUp: boolean): void => configure({ direction: isUp && "bottom-up" });
  const tabs = charts.tabs.filter((name) => name !== "Request");
  const isFlame = tab === "Flame graph" || tab === "Allocations";
  const isCompared = tab === "Flame graph" && recording.compared !== undefined;
  const zoomIn = (): void => state?.zoom(ZOOM_STEP);
  const zoomOut = (): void => state?.zoom(1 / ZOOM_STEP);
  useShortcuts({
    ...Object.fromEntries(tabs.map((name, index) => [index + 1, () => goToTab(name)])),
    ...Object.fromEntries([..."w+="].map((key) => [key, zoomIn])),
    ...Object.fromEntries([..."s-"].map((key) => [key, zoomOut])),
    a: () => state?.pan(-PAN_STEP_PX),
    d: () => state?.pan(PAN_STEP_PX),
    0: () => state?.showAll(),
    f: () => frameChosen(state),
    b: () => isFlame && turn(direction === "top-down"),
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
        <Tabs label="Chart" names={charts.tabs} current={tab} onPick={onTab} />
        {isFlame && (
          <>
            <Segments
              names={["Top-down", "Bottom-up"]}
              current={direction === "top-down" ? "Top-down" : "Bottom-up"}
              onPick={(name) => turn(name === "Bottom-up")}
            />
            {isCompared ? (
              <Segments
                names={["Before", "After"]}
                current={isBefore ? "Before" : "After"}
                title="The run that gives the boxes their widths. What is gone shows only before"
                onPick={(name) => configure({ before: name === "Before" })}
              />
            ) : (
              <Filter
                label="Thread"
                all="All threads"
                options={threads}
                value={thread}
                onPick={(index) => configure({ thread: index >= 0 && index })}
              />
            )}
          </>
        )}
        {tab === "Flame graph" && (recording.compared ?? recording.threads).some(({ asyncPaths }) => asyncPaths) && (
          <label
            class="check"
            title="Keeps what runs after an await under the calls that started it. Otherwise it is under whoever resumed it, as on the stack and in the tables"
          >
            <input type="checkbox" checked={acrossAwaits} onChange={() => configure({ stack: acrossAwaits })} />
            Across awaits
          </label>
        )}
        {tab === "Allocations" && (
          <Filter
            label="Class"
            all="All classes"
            options={classes}
            value={allocatedClass}
            onPick={(index) => configure({ class: index >= 0 && index })}
          />
        )}
        {state && (
          <div class="zoom">
            {isFlame && matches ? (
              <MatchStepper state={state} matches={matches} onPlace={onPlace} />
            ) : (
              <Legend recording={recording} tab={tab} theme={theme} />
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
            code={recording.allCode}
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
