import type { FunctionProfile } from "@tickflame/profile/model";
import type { JSX } from "preact";
import { useCallback, useMemo, useState } from "preact/hooks";
import { ChartPane, type ChartTab } from "../chart/chart-pane.tsx";
import { ChartState } from "../chart/chart-state.ts";
import { findSlowestCall, timelineContent } from "../chart/timeline.ts";
import { Divider } from "../controls.tsx";
import { type Place, placeOf, type Recording } from "../recording.ts";
import { parseQuery } from "../search.ts";
import { useShortcuts } from "../shortcuts.ts";
import { SourcePane } from "../source/source-pane.tsx";
import { TablePane } from "../tables/table-pane.tsx";
import { useTheme } from "../theme.ts";
import { Header } from "./header.tsx";

function hottestPlace({ functions }: Recording): Place | undefined {
  const weight = (fn: FunctionProfile): number => fn.selfMs ?? fn.calls;
  return functions.length > 0 ? placeOf(functions.reduce((a, b) => (weight(b) > weight(a) ? b : a))) : undefined;
}

export function App({ recording }: { recording: Recording }): JSX.Element {
  const timeline = useMemo(() => {
    const content = timelineContent(recording);
    return content && new ChartState(content);
  }, [recording]);
  const [theme, toggleTheme] = useTheme();
  const [tab, setTab] = useState<ChartTab>(timeline || recording.runningMs === 0 ? "Timeline" : "Flame graph");
  const [query, setQuery] = useState("");
  const [place, setPlace] = useState(() => hottestPlace(recording));
  const [untraced, setUntraced] = useState<FunctionProfile>();
  const [chartPercent, setChartPercent] = useState(
    recording.clock === null && recording.allocations.length === 0 ? 14 : 56,
  );
  const [tablePercent, setTablePercent] = useState(innerWidth < 1300 ? 57 : 52);
  const matches = useMemo(() => {
    const fits = parseQuery(query);
    return fits && Uint8Array.from(recording.functions, (fn) => Number(fits(`${fn.file}|${fn.name}`)));
  }, [recording, query]);

  const showSlowest = useCallback(
    (fn: FunctionProfile): void => {
      const call = timeline && findSlowestCall(timeline.content, fn.id);
      setPlace(placeOf(fn));
      setUntraced(call || recording.clock === null ? undefined : fn);
      if (!call) return;
      setTab("Timeline");
      timeline.reveal(call);
      timeline.frame(timeline.chosen!);
    },
    [recording, timeline],
  );
  const selected: FunctionProfile | undefined = recording.functions[place?.functionId ?? -1];
  useShortcuts({ j: () => selected && showSlowest(selected) });

  const shared = { recording, onPlace: setPlace };
  return (
    <>
      <Header recording={recording} theme={theme} query={query} onQuery={setQuery} onToggleTheme={toggleTheme} />
      <main style={{ "--first": `${chartPercent}%` }}>
        <ChartPane
          {...shared}
          timeline={timeline}
          tab={tab}
          theme={theme}
          matches={matches}
          selectedId={selected?.id ?? null}
          onTab={setTab}
        />
        <Divider orientation="horizontal" percent={chartPercent} onMove={setChartPercent} />
        <div class="details" style={{ "--first": `${tablePercent}%` }}>
          <TablePane {...shared} query={query} matches={matches} place={place} onSlowest={showSlowest} />
          <Divider orientation="vertical" percent={tablePercent} onMove={setTablePercent} />
          <SourcePane {...shared} place={place} untraced={untraced} onSlowest={showSlowest} />
        </div>
      </main>
    </>
  );
}
