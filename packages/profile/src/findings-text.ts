// The sentences of a summary. They need no terminal, because a program that finishes its own run prints them too.
import {
  type Findings,
  type HotPlace,
  modulePackages,
  modulesMs,
  shortfallOf,
  type StallGroup,
  unblockedMs,
} from "./findings.ts";
import { isSameFunction, type Place } from "./frame-places.ts";
import { labelledName } from "./model/function-key.ts";
import type { Profile } from "./model/profile.ts";
import { countOf, formatMs } from "./model/quantities.ts";
import { type Breakdown, NATIVE_FILE, NODE_PACKAGE, type Part, PARTS, TOP_NAME } from "./model/whole-run.ts";
import { startersOf, type StallRow } from "./stall-rows.ts";

export interface LabelledLines {
  label: string;
  lines: string[];
}

export const PART_NAMES: Record<Part, string> = {
  ownMs: "your code",
  dependenciesMs: "dependencies",
  builtinsMs: "built-ins",
  loadingMs: "loading",
  gcMs: "GC",
  idleMs: "idle",
  tickflameMs: "tickflame",
  unknownMs: "unknown",
};

const MOST_PACKAGES = 5;
const MOST_LINES = 3;
const MOST_MODULES = 5;
const MOST_PATTERN_CHARACTERS = 48;

/** With its label. A regular expression's name is its source, which may be pages long. */
export function shortName({ name, label }: Pick<Place, "name" | "label">): string {
  const characters = name.startsWith("RegExp: ") ? Array.from(name) : [];
  return characters.length > MOST_PATTERN_CHARACTERS
    ? `${characters.slice(0, MOST_PATTERN_CHARACTERS - 1).join("")}…`
    : labelledName({ name, label });
}

export function formatShare(ms: number, wholeMs: number): string {
  const percent = wholeMs > 0 ? (100 * ms) / wholeMs : 0;
  return percent > 0 && percent < 0.5 ? "<1%" : `${percent.toFixed(0)}%`;
}

export const fileAndLine = ({ file, line }: Place): string => (line === null ? file : `${file}:${line}`);

export function describePlace(place: Place): string {
  return place.file === NATIVE_FILE ? shortName(place) : `${shortName(place)} (${fileAndLine(place)})`;
}

/** For a place whose package is named beside it. */
export function withinPackage<Named extends Place & { package: string }>(place: Named): Named {
  return { ...place, file: place.file.split(`node_modules/${place.package}/`).at(-1)! };
}

export function describeBreakdown(breakdown: Breakdown): string {
  const describe = (part: Part): string =>
    breakdown[part] > 0
      ? `${PART_NAMES[part]} ${formatMs(breakdown[part])} (${formatShare(breakdown[part], breakdown.wallMs)})`
      : `${PART_NAMES[part]} 0`;
  return PARTS.map(describe).join(", ");
}

/** `db in query (index.js:3)` */
export function describeHeldBy({ heldBy, ownFrame }: StallRow): string {
  if (!heldBy) return "code that no sample caught";
  if (ownFrame && isSameFunction(ownFrame, heldBy)) return describePlace(ownFrame);
  return `${heldBy.package === NODE_PACKAGE ? "Node" : heldBy.package} in ${describePlace(withinPackage(heldBy))}`;
}

/** `called by load (main.js:8)`, or nothing. */
export function describeOwnPart({ heldBy, ownFrame, awaitedBy }: StallRow): string {
  const called = ownFrame && heldBy && !isSameFunction(ownFrame, heldBy) && `called by ${describePlace(ownFrame)}`;
  return [called, awaitedBy && `while ${describePlace(awaitedBy)} awaited`].filter(Boolean).join(", ");
}

export const describeHolder = (stall: StallRow): string =>
  [describeHeldBy(stall), describeOwnPart(stall)].filter(Boolean).join(", ");

export function describeStallGroup({ count, totalMs, longest }: StallGroup): string {
  const times = count > 1 ? ` in ${count} stalls of up to ${formatMs(longest.durationMs)}` : "";
  return `${formatMs(totalMs)}${times}: ${describeHolder(longest)}`;
}

function stallLines(profile: Profile, { stalls }: Findings): string[] {
  if (stalls.length === 0) return [];
  const { waits, functions } = profile;
  const culprits = [
    ...stalls.flatMap(({ longest }) => [longest.ownFrame ?? [], longest.awaitedBy ?? []].flat()),
    ...stalls.slice(0, MOST_LINES).flatMap(({ longest }) => startersOf(profile, longest)),
  ];
  const [victim] = waits
    .filter((site) => unblockedMs(site) < site.totalMs / 2 && site.blockedMs! >= stalls[0].longest.durationMs / 2)
    .map((site) => ({ ...site, name: functions[site.functionId].name, label: functions[site.functionId].label }))
    .filter((site) => !culprits.some((culprit) => isSameFunction(culprit, site)))
    .sort((a, b) => b.blockedMs! - a.blockedMs!);
  const rest = stalls.slice(MOST_LINES).reduce((count, group) => count + group.count, 0);
  return [
    "The event loop was blocked for",
    ...stalls.slice(0, MOST_LINES).map(describeStallGroup),
    ...(rest > 0 ? [`and in ${countOf(rest, "more stall")}`] : []),
    ...(victim
      ? [
          `That held up ${describePlace(victim)}: the thread was blocked for ` +
            `${formatShare(victim.blockedMs!, victim.totalMs)} of its ${formatMs(victim.totalMs)} of waiting.`,
        ]
      : []),
  ];
}

function moduleLines({ modules }: Findings): string[] {
  if (modules.length === 0) return [];
  const totalMs = modulesMs(modules);
  const packages = modulePackages(modules)
    .slice(0, MOST_PACKAGES)
    .map((each) => `${each.package} ${formatMs(each.selfMs)}`);
  return [
    `Loading and top-level code took ${formatMs(totalMs)} in ${countOf(modules.length, "file")}: ${packages.join(", ")}`,
    ...modules
      .filter(({ selfMs }) => selfMs > 0)
      .slice(0, MOST_MODULES)
      .map(({ file, selfMs, totalMs: withImportsMs }) => {
        const imports = withImportsMs > 1.1 * selfMs ? ` (${formatMs(withImportsMs)} with its imports)` : "";
        return `${formatMs(selfMs).padStart(7)}  ${file}${imports}`;
      }),
  ];
}

function waitLines({ functions }: Profile, { waits, isIdle, stalls }: Findings): string[] {
  if (isIdle && waits.length === 0 && stalls.length === 0) {
    return [
      "The program was mostly idle, and not at an await in one of your functions: it waited for a timer, I/O or a " +
        "child, in a callback or a returned promise.",
    ];
  }
  return waits.slice(0, MOST_LINES).map((site) => {
    const { name = TOP_NAME, label } = functions[site.functionId] ?? {};
    const place = describePlace({ ...site, name, label });
    const times = site.count > 1 ? ` in ${countOf(site.count, "wait")} of up to ${formatMs(site.maxMs)}` : "";
    return `${formatMs(site.totalMs)}${times}: ${place}`;
  });
}

function latencyLines({ tails }: Findings): string[] {
  return tails
    .slice(0, MOST_LINES)
    .map(
      (fn) =>
        `p99 ${formatMs(fn.latencyP99Ms)}, p50 ${formatMs(fn.latencyP50Ms)}, of ${countOf(fn.calls, "call")}: ${describePlace(fn)}`,
    );
}

/** What follows the hottest places. */
export function describeFindings(profile: Profile, findings: Findings): LabelledLines[] {
  const packages = findings.packages.slice(0, MOST_PACKAGES).map((each) => `${each.package} ${formatMs(each.selfMs)}`);
  return [
    { label: "Packages", lines: packages.length > 0 ? [packages.join(", ")] : [] },
    { label: "Stalls", lines: stallLines(profile, findings) },
    { label: "Modules", lines: moduleLines(findings) },
    { label: "Waits", lines: findings.requests.length > 0 ? [] : waitLines(profile, findings) },
    { label: "Latency", lines: findings.requests.length > 0 ? [] : latencyLines(findings) },
  ].filter(({ lines }) => lines.length > 0);
}

export function describeHotPlace(place: HotPlace): string {
  const { selfMs, probed, ownCaller } = place;
  const kind = probed ? countOf(probed.calls, "call") : `sampled, ${place.package}`;
  const caller = ownCaller ? `, under ${describePlace(ownCaller)}` : "";
  return `${formatMs(probed?.selfMs === null ? null : selfMs).padStart(7)}  ${describePlace(withinPackage(place))}: ${kind}${caller}`;
}

/** If a run without samples explains little of its time. `command` records it with them. */
export function describeShortfall(profile: Profile, command: string): string | undefined {
  const { explainedMs, wallMs } = shortfallOf(profile) ?? {};
  if (explainedMs === undefined || wallMs === undefined) return undefined;
  const advice = profile.threads.every(({ runtime }) => runtime) ? "The sampler needs Node." : `To see it: ${command}`;
  return (
    `Instrumented functions ran for only ${formatMs(explainedMs)} of this run's ${formatMs(wallMs)}. The rest is ` +
    `other code or waiting, which a run without the sampler can't see. ${advice}`
  );
}
