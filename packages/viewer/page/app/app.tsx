import type { KeptRequest } from "@tickflame/profile/model";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { address, change, textAt } from "../address.ts";
import { ChartPane } from "../chart/chart-pane.tsx";
import { Charts } from "../chart/charts.ts";
import { type Code, isSampled, weigher } from "../code.ts";
import { sizeOfChange } from "../comparison.ts";
import { Divider } from "../controls.tsx";
import { focusPane, settleFocus } from "../focus.ts";
import { type Place, placeOf, type Recording } from "../recording.ts";
import { placeOfCause } from "../requests/cause.ts";
import { Waterfall } from "../requests/waterfall.tsx";
import { parseQuery, searchedText } from "../search.ts";
import { useShortcuts } from "../shortcuts.ts";
import { SourcePane } from "../source/source-pane.tsx";
import { TablePane } from "../tables/table-pane.tsx";
import { useTheme } from "../theme.ts";
import { Header } from "./header.tsx";
import { Jumps } from "../navigation/jumps.ts";
import { PLACE_NAMES, placeAtAddress } from "../navigation/place-address.ts";

/** Of the code that has a source to show: the most self time, or in a comparison the greatest change. */
function hottestPlace({ ran, changeOf, comparison }: Recording): Place | undefined {
  const weight = comparison ? ({ id }: Code): number => sizeOfChange(comparison, changeOf.get(id)) : weigher(ran);
  const written = ran.filter((code) => !isSampled(code) || (code.origin !== "builtin" && code.line !== null));
  return written.length > 0 ? placeOf(written.reduce((a, b) => (weight(b) > weight(a) ? b : a))) : undefined;
}

/** At first the slowest that ended. One that stays open is often meant to, as a stream of events is. */
function chosenRequest({ requests }: Recording): KeptRequest | undefined {
  const kept = requests?.kept ?? [];
  return kept.find(({ id }) => id === textAt("request")) ?? kept.find(({ ending }) => ending !== "open") ?? kept[0];
}

export function App({ recording }: { recording: Recording }): JSX.Element {
  const [, setDrawings] = useState(0);
  const [miss, setMiss] = useState<{ text: string | undefined; generation: number }>();
  const charts = useMemo(() => new Charts(recording), [recording]);
  const jumps = useMemo(
    () => new Jumps(recording, charts, (text) => setMiss({ text, generation: address.generation })),
    [recording, charts],
  );
  address.onChange = () => setDrawings((count) => count + 1);
  useLayoutEffect(settleFocus);
  const [theme, toggleTheme] = useTheme();
  const [query, request] = [textAt("search"), chosenRequest(recording)];
  const place = useMemo(
    () =>
      placeAtAddress(recording, request) ??
      (request && !recording.comparison ? placeOfCause(recording, request) : hottestPlace(recording)),
    [recording, request, ...PLACE_NAMES.map(textAt)],
  );
  const [chartPercent, setChartPercent] = useState(
    request ? 52 : recording.clock === null && recording.allocations.length === 0 ? 14 : innerHeight < 760 ? 52 : 56,
  );
  const [tablePercent, setTablePercent] = useState(innerWidth < 1300 ? 55 : 52);
  const matches = useMemo(() => {
    const fits = parseQuery(query);
    return fits && Uint8Array.from(recording.allCode, ({ id }) => Number(fits(searchedText(recording, id))));
  }, [recording, query]);

  const selected: Code | undefined = recording.code[place?.functionId ?? -1];
  useShortcuts({
    j: () => selected && jumps.toSlowest(selected),
    r: () => request && jumps.toRequest(request),
    g: () => focusPane("Tables"),
  });

  const shared = { recording, onPlace: (to: Place): void => jumps.toPlace(to) };
  return (
    <>
      <Header
        recording={recording}
        theme={theme}
        query={query}
        onQuery={(search) => change({ search })}
        onToggleTheme={toggleTheme}
      />
      <main
        class={charts.tab === "Request" ? "beside" : undefined}
        style={{ "--top": `${chartPercent}%`, "--left": `${tablePercent}%` }}
      >
        <ChartPane
          {...shared}
          charts={charts}
          theme={theme}
          matches={matches}
          selectedId={place?.functionId ?? null}
          waterfall={request && <Waterfall {...shared} request={request} onRequest={jumps.toRequest} />}
          onTab={(tab) => jumps.toTab(tab, request)}
        />
        <Divider orientation="horizontal" percent={chartPercent} onMove={setChartPercent} />
        <TablePane
          recording={recording}
          charts={charts}
          jumps={jumps}
          query={query}
          matches={matches}
          place={place}
          request={request}
        />
        <Divider orientation="vertical" percent={tablePercent} onMove={setTablePercent} />
        <SourcePane
          {...shared}
          place={place}
          miss={miss?.generation === address.generation ? miss.text : undefined}
          onSlowest={(fn) => jumps.toSlowest(fn)}
        />
      </main>
    </>
  );
}
