import type { KeptRequest, Stall } from "@tickflame/profile/model";
import type { JSX } from "preact";
import { useCallback, useMemo, useState } from "preact/hooks";
import { ChartPane, type ChartTab } from "../chart/chart-pane.tsx";
import { ChartState } from "../chart/chart-state.ts";
import { findSlowestCall, findStall, timelineContent } from "../chart/timeline.ts";
import { type Code, isSampled, selfMsOf, weightOf } from "../code.ts";
import { Divider } from "../controls.tsx";
import { type Place, placeOf, type Recording } from "../recording.ts";
import { placeOfCause } from "../requests/cause.ts";
import { Waterfall } from "../requests/waterfall.tsx";
import { parseQuery, searchedText } from "../search.ts";
import { useShortcuts } from "../shortcuts.ts";
import { SourcePane } from "../source/source-pane.tsx";
import { placeOfStall } from "../stalls.ts";
import { TablePane } from "../tables/table-pane.tsx";
import { useTheme } from "../theme.ts";
import { Header } from "./header.tsx";

/** Of the code that has a source to show. */
function hottestPlace({ ran, sampled }: Recording): Place | undefined {
  const weight = sampled ? (code: Code): number => selfMsOf(code) ?? 0 : weightOf;
  const written = ran.filter((code) => !isSampled(code) || (code.origin !== "builtin" && code.line !== null));
  return written.length > 0 ? placeOf(written.reduce((a, b) => (weight(b) > weight(a) ? b : a))) : undefined;
}

/** The slowest that ended. One that stays open is often meant to, as a stream of events is. */
function firstRequest({ requests }: Recording): KeptRequest | undefined {
  return requests?.kept.find(({ ending }) => ending !== "open") ?? requests?.kept[0];
}

export function App({ recording }: { recording: Recording }): JSX.Element {
  const timeline = useMemo(() => {
    const content = timelineContent(recording);
    return content && new ChartState(content);
  }, [recording]);
  const [theme, toggleTheme] = useTheme();
  const [request, setRequest] = useState(() => firstRequest(recording));
  const [tab, setTab] = useState<ChartTab>(
    request ? "Request" : timeline || recording.runningMs === 0 ? "Timeline" : "Flame graph",
  );
  const [query, setQuery] = useState("");
  const [place, setPlace] = useState(() => (request ? placeOfCause(recording, request) : hottestPlace(recording)));
  const [untraced, setUntraced] = useState<Code>();
  const [chartPercent, setChartPercent] = useState(
    request ? 52 : recording.clock === null && recording.allocations.length === 0 ? 14 : 56,
  );
  const [tablePercent, setTablePercent] = useState(innerWidth < 1300 ? 57 : 52);
  const matches = useMemo(() => {
    const fits = parseQuery(query);
    return fits && Uint8Array.from(recording.code, ({ id }) => Number(fits(searchedText(recording, id))));
  }, [recording, query]);

  const showSlowest = useCallback(
    (fn: Code): void => {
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
  function showStall(stall: Stall): void {
    setPlace(placeOfStall(recording, stall));
    setTab("Timeline");
    timeline!.reveal(findStall(timeline!.content, recording, stall));
    timeline!.frame(timeline!.chosen!);
  }
  function showRequest(chosen: KeptRequest): void {
    setRequest(chosen);
    setPlace(placeOfCause(recording, chosen));
    setTab("Request");
  }
  const selected: Code | undefined = recording.code[place?.functionId ?? -1];
  useShortcuts({ j: () => selected && showSlowest(selected), r: () => request && showRequest(request) });

  const shared = { recording, onPlace: setPlace };
  return (
    <>
      <Header recording={recording} theme={theme} query={query} onQuery={setQuery} onToggleTheme={toggleTheme} />
      <main
        class={tab === "Request" ? "beside" : undefined}
        style={{ "--top": `${chartPercent}%`, "--left": `${tablePercent}%` }}
      >
        <ChartPane
          {...shared}
          timeline={timeline}
          tab={tab}
          theme={theme}
          matches={matches}
          selectedId={selected?.id ?? null}
          waterfall={request && <Waterfall {...shared} request={request} onRequest={showRequest} />}
          onTab={(name) => (name === "Request" ? showRequest(request!) : setTab(name))}
        />
        <Divider orientation="horizontal" percent={chartPercent} onMove={setChartPercent} />
        <TablePane
          {...shared}
          query={query}
          matches={matches}
          place={place}
          onQuery={setQuery}
          onSlowest={showSlowest}
          onStall={showStall}
          request={request}
          onRequest={showRequest}
        />
        <Divider orientation="vertical" percent={tablePercent} onMove={setTablePercent} />
        <SourcePane {...shared} place={place} untraced={untraced} onSlowest={showSlowest} />
      </main>
    </>
  );
}
