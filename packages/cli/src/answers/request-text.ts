// `report --requests` and `report --request ID`.
import {
  causeOf,
  countOf,
  describeCulprit,
  describeHolder,
  describePlace,
  describeUnrecorded,
  formatCount,
  formatMs,
  isOfRoute,
  type KeptRequest,
  labelledName,
  type Profile,
  requestCaveats,
  type RequestDetail,
  type RequestStep,
  routeName,
  type RouteTimes,
  stallRows,
  tellingRequests,
} from "@tickflame/profile";
import { type Column, formatTable, formatTop } from "../text/table.ts";
import { prose, type Terminal } from "../text/terminal.ts";

interface View {
  top: number;
  terminal: Terminal;
}

interface KeptLine {
  request: KeptRequest;
  cause: string;
}

const durationMsOf = ({ startUs, endUs }: KeptRequest): number => (endUs - startUs) / 1000;

function routeColumns(routes: RouteTimes[]): Column<RouteTimes>[] {
  const ifAny = (key: "aborted" | "open"): Column<RouteTimes>[] =>
    routes.some((row) => row[key] > 0)
      ? [{ title: key, cell: (row) => formatCount(row[key]), style: (row) => (row[key] > 0 ? "yellow" : "dim") }]
      : [];
  return [
    { title: "count", cell: (row) => formatCount(row.count) },
    { title: "p50", cell: (row) => formatMs(row.p50Ms) },
    { title: "p99", cell: (row) => formatMs(row.p99Ms) },
    { title: "max", cell: (row) => formatMs(row.maxMs) },
    ...ifAny("aborted"),
    ...ifAny("open"),
    { title: "route", kind: "text", cell: routeName },
    { title: "", kind: "text", cell: (row) => (row.fromFramework ? "" : "guessed"), style: "dim", dropOrder: 1 },
  ];
}

const KEPT_COLUMNS: Column<KeptLine>[] = [
  { title: "id", cell: ({ request }) => request.id },
  { title: "took", cell: ({ request }) => formatMs(durationMsOf(request)) },
  { title: "running", cell: ({ request }) => formatMs(request.runningMs), dropOrder: 2 },
  { title: "blocked", cell: ({ request }) => formatMs(request.blockedMs), dropOrder: 3 },
  { title: "status", cell: ({ request }) => String(request.status ?? request.ending), dropOrder: 1 },
  { title: "request", kind: "text", cell: ({ request }) => `${request.method} ${request.path}` },
  { title: "", kind: "text", cell: ({ request }) => (request.typical ? "typical" : ""), style: "dim" },
];

/** The cause has a line of its own, because a cut would take the place that it names. */
function formatKept(lines: KeptLine[], terminal: Terminal): string {
  const [heading, ...rows] = formatTable(KEPT_COLUMNS, lines, terminal).split("\n");
  const indent = " ".repeat(Math.max(2, ...lines.map(({ request }) => request.id.length)) + 2);
  const narrower = { ...terminal, width: terminal.width - indent.length };
  const causes = lines.map(({ cause }) => prose(cause, narrower, "dim").replaceAll(/^/gm, indent));
  return [heading, ...rows.flatMap((row, index) => [row, causes[index]])].join("\n");
}

export function requestSections(profile: Profile, { top, terminal }: View): string[] {
  const { routes, kept } = profile.requests!;
  if (routes.length === 0) return [prose("No HTTP request reached a server of Node's in this run.", terminal)];
  const stalls = stallRows(profile);
  const shownRoutes = routes.slice(0, top);
  const telling = new Set(
    shownRoutes.flatMap((route) => tellingRequests(profile, route, stalls)).map((each) => each.request),
  );
  const shown = top === Infinity ? kept : kept.filter((each, index) => index === 0 || telling.has(each)).slice(0, top);
  const lines = shown.map((request): KeptLine => {
    const typical = kept.find((each) => each.typical && routeName(each) === routeName(request));
    return { request, cause: causeOf(profile, request, stalls, typical).text };
  });
  const rest =
    kept.length > shown.length ? `… ${countOf(kept.length - shown.length, "more kept request")} (--top all). ` : "";
  const title =
    shown === kept ? "Every request that was kept" : "Of each route: the slowest for each cause, and a typical one";
  return [
    formatTop(routes, { top, noun: "route", terminal }, (rows) => formatTable(routeColumns(rows), rows, terminal)),
    `${prose(title, terminal, "bold")}\n${formatKept(lines, terminal)}`,
    ...requestCaveats(profile).map((text) => prose(text, terminal, "yellow")),
    prose(`${rest}For one request's own tree: --request ID`, terminal, "dim"),
  ];
}

function describeStep(step: RequestStep): string {
  if (step.type === "wait") return `${step.kind} ${step.file}:${step.line}`;
  const answers = [...step.statuses, ...(step.failed > 0 ? ["failed"] : [])];
  return `${step.method} ${step.url}${step.count > 1 ? " …" : ""}${answers.length > 0 ? ` → ${answers.join(", ")}` : ""}`;
}

function stepColumns({ tree, ending }: RequestDetail): Column<RequestStep>[] {
  const overlaps = tree.some((step) => step.wallMs < 0.9 * step.inclusiveMs);
  const still = ending === "open" ? "◀ waiting" : "◀ waiting at the end";
  return [
    ...(overlaps ? [{ title: "elapsed", cell: (step: RequestStep) => formatMs(step.wallMs) }] : []),
    { title: "waited", cell: (step) => formatMs(step.inclusiveMs) },
    { title: "own", cell: (step) => (step.type === "wait" ? formatMs(step.totalMs) : "") },
    { title: "count", cell: (step) => formatCount(step.count) },
    { title: "at", kind: "text", cell: (step) => "  ".repeat(step.depth) + describeStep(step) },
    { title: "in", kind: "text", cell: (step) => (step.type === "wait" ? labelledName(step) : ""), dropOrder: 1 },
    { title: "", kind: "text", cell: (step) => (step.pending > 0 ? still : ""), style: "yellow" },
  ];
}

function describeTimes({ durationMs, runningMs, blockedMs }: RequestDetail): string {
  const waiting = `waiting ${formatMs(Math.max(durationMs - runningMs - (blockedMs ?? 0), 0))}`;
  const blocked =
    blockedMs === null ? "stalls unknown without the sampler" : `held up by stalls ${formatMs(blockedMs)}`;
  return `Running ${formatMs(runningMs)}, ${waiting}, ${blocked}`;
}

function comparison(profile: Profile, request: KeptRequest): string[] {
  const { routes, kept } = profile.requests!;
  const route = routes.find((each) => isOfRoute(each, request));
  if (!route?.count) return [];
  const typical = kept.find((each) => each.typical && isOfRoute(route, each));
  const other = typical && typical !== request ? ` To compare with a typical one: --request ${typical.id}` : "";
  const times = `p50 ${formatMs(route.p50Ms)}, p99 ${formatMs(route.p99Ms)}`;
  return [`${routeName(route)} has ${countOf(route.count, "request")}: ${times}.${other}`];
}

export function requestDetailSections(
  profile: Profile,
  request: KeptRequest,
  detail: RequestDetail,
  { terminal }: View,
): string[] {
  const { id, method, path, status, ending, durationMs, startMs, traceparent, tree, hottest, stalls, cut } = detail;
  const outcome = { finished: `${status} in`, aborted: "aborted after", open: "still open after" }[ending];
  const lines = (texts: string[]): string => texts.map((text) => prose(text, terminal)).join("\n");
  const titled = (title: string, body: string): string => body && `${prose(title, terminal, "bold")}\n${body}`;
  const noWaits =
    profile.settings.mode === "count"
      ? "A --count run has no waits."
      : "It waited at no await of an instrumented function.";
  const unrecorded = describeUnrecorded(request);
  const stallLines = stalls.map((each) =>
    each.blockedMs > each.ownMs
      ? `At ${formatMs(each.startMs)} it was held up for ${formatMs(each.blockedMs)} by ${describeCulprit(each, detail)}`
      : `At ${formatMs(each.startMs)} it held the loop itself for ${formatMs(each.ownMs)}, in ${describeHolder(each.stall)}`,
  );
  return [
    titled(
      `Request ${id}: ${method} ${path}, ${outcome} ${formatMs(durationMs)}, from ${formatMs(startMs)} into the run`,
      lines([
        describeTimes(detail),
        ...(unrecorded ? [`Its times include ${unrecorded}.`] : []),
        ...comparison(profile, request),
        ...(traceparent ? [`traceparent ${traceparent}`] : []),
      ]),
    ),
    tree.length > 0 ? formatTable(stepColumns(detail), tree, terminal) : prose(noWaits, terminal),
    cut
      ? prose(
          "It did more than is listed of a request. The waits' counts and times cover all, but later outbound calls and running stretches are left out.",
          terminal,
          "yellow",
        )
      : "",
    titled("Stalls", lines(stallLines)),
    titled("Running", lines(hottest.map((place) => `${formatMs(place.selfMs).padStart(7)}  ${describePlace(place)}`))),
  ].filter(Boolean);
}
