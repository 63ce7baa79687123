import { formatMs, type KeptRequest, printable, type RouteTimes } from "@tickflame/profile/model";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { Disclosure } from "../controls.tsx";
import type { Recording } from "../recording.ts";
import { causeOf } from "../requests/cause.ts";
import { Ending } from "../requests/waterfall.tsx";
import { countColumn, dropping, timeColumn } from "./columns.tsx";
import { type Column, Table } from "./table.tsx";

export interface RouteRow extends RouteTimes {
  /** The longest first. */
  kept: KeptRequest[];
}

type Row = RouteRow | KeptRequest;

interface RequestsTableProps {
  recording: Recording;
  routes: RouteRow[];
  request: KeptRequest | undefined;
  onRequest(request: KeptRequest): void;
  onEnter(request: KeptRequest): void;
}

const isRoute = (row: Row): row is RouteRow => "kept" in row;
const nameOfRoute = ({ method, route }: Row | RouteTimes): string => `${method} ${route}`;

/** A route that doesn't fit the search stays for those of its requests that do. */
export function findRoutes({ requests }: Recording, fits: (text: string) => boolean): RouteRow[] {
  const kept = new Map(requests?.routes.map((route) => [nameOfRoute(route), [] as KeptRequest[]]));
  for (const request of requests?.kept ?? []) {
    const { path, ending, traceparent } = request;
    if (fits(`${nameOfRoute(request)} ${path} ${ending} ${traceparent ?? ""}`))
      kept.get(nameOfRoute(request))?.push(request);
  }
  return (requests?.routes ?? [])
    .map((route) => ({ ...route, kept: kept.get(nameOfRoute(route))! }))
    .filter((route) => route.kept.length > 0 || fits(nameOfRoute(route)));
}

/** The slowest, the slowest for each cause, and the typical one. Ten requests that one stall held up say no more than one. */
function pickTelling(recording: Recording, { kept }: RouteRow): KeptRequest[] {
  return kept.filter((request, rank) => rank === 0 || causeOf(recording, request).isTelling);
}

function figureColumns({ requests }: Recording): Column<RouteRow>[] {
  const { routes } = requests!;
  const longestMs = Math.max(...routes.map(({ maxMs }) => maxMs ?? 0));
  const counted = (title: string, key: "count" | "aborted" | "open", meaning: string): Column<RouteRow>[] =>
    key === "count" || routes.some((route) => route[key] > 0)
      ? [{ ...countColumn<RouteRow>(title, (route) => route[key], key === "open" ? 52 : 66), meaning }]
      : [];
  return [
    ...counted("Count", "count", "Requests that ended, the aborted ones too"),
    timeColumn("Total", "Summed over its requests that ended", (route) => route.totalMs),
    dropping(
      1,
      timeColumn("p50", "The median request", (route) => route.p50Ms, longestMs),
    ),
    dropping(
      2,
      timeColumn("p99", "One request in 100 took longer", (route) => route.p99Ms, longestMs),
    ),
    timeColumn("Max", "The longest request that ended", (route) => route.maxMs, longestMs),
    ...counted("Aborted", "aborted", "Requests whose connection closed before the response was sent"),
    ...counted("Open", "open", "Requests that hadn't ended when the recording did"),
  ];
}

function RequestCell({ recording, request }: { recording: Recording; request: KeptRequest }): JSX.Element {
  const { path, startUs, endUs, ending, status, typical } = request;
  const text = printable(causeOf(recording, request).text);
  return (
    <>
      <span class="took">
        {ending === "open" && "≥ "}
        {formatMs((endUs - startUs) / 1000)}
      </span>{" "}
      <span class="path" title={printable(path)}>
        {printable(path)}
      </span>{" "}
      {typical && (
        <span class="badge plain" title="Kept for being near the median, to compare">
          typical
        </span>
      )}
      {(status === null || status >= 400) && <Ending request={request} />}{" "}
      <span class="cause" title={text}>
        {text}
      </span>
    </>
  );
}

export function RequestsTable({ recording, routes, request, onRequest, onEnter }: RequestsTableProps): JSX.Element {
  const [opened, setOpened] = useState<ReadonlySet<string>>(new Set());
  const [pickedRoute, setPickedRoute] = useState<{ route: RouteRow; shown: KeptRequest | undefined }>();
  const telling = useMemo(
    () => new Map(routes.map((route) => [route, pickTelling(recording, route)])),
    [recording, routes],
  );
  const figures = useMemo(() => figureColumns(recording), [recording]);

  function setOpen(row: Row, open: boolean): void {
    const name = nameOfRoute(row);
    setOpened(new Set(open ? [...opened, name] : [...opened].filter((each) => each !== name)));
  }
  function routeCell(route: RouteRow): JSX.Element {
    const [name, open] = [nameOfRoute(route), opened.has(nameOfRoute(route))];
    return (
      <>
        {route.kept.length > telling.get(route)!.length && (
          <Disclosure
            open={open}
            label={`Show all ${route.kept.length} kept requests`}
            onToggle={() => setOpen(route, !open)}
          />
        )}
        <span class="name route" title={printable(name)}>
          {printable(name)}
        </span>
        {!route.fromFramework && <abbr title="No framework named this route, so it is a guess from the paths.">?</abbr>}
      </>
    );
  }
  function rowsBelow(route: RouteRow): KeptRequest[] {
    if (opened.has(nameOfRoute(route))) return route.kept;
    return route.kept.filter((each) => each === request || telling.get(route)!.includes(each));
  }
  function select(row: Row): void {
    const shown = isRoute(row) ? row.kept.at(0) : row;
    setPickedRoute(isRoute(row) ? { route: row, shown: shown ?? request } : undefined);
    if (shown) onRequest(shown);
  }
  function enterWaterfall(row: Row): void {
    select(row);
    const shown = isRoute(row) ? row.kept.at(0) : row;
    if (shown) onEnter(shown);
  }
  // Only routes are given to a column: a request's row is one wide cell.
  const columns = [{ title: "Route", enoughPx: 180, value: nameOfRoute, cell: routeCell }, ...figures] as Column<Row>[];
  return (
    <Table<Row>
      label="Requests"
      empty="Nothing matches."
      columns={columns}
      rows={routes}
      sortBy="Total"
      selected={pickedRoute && pickedRoute.shown === request ? pickedRoute.route : request}
      rowsBelow={(row) => (isRoute(row) ? rowsBelow(row) : [])}
      wideCell={(row) => !isRoute(row) && <RequestCell recording={recording} request={row} />}
      onSelect={select}
      onOpen={setOpen}
      onActivate={enterWaterfall}
    />
  );
}
