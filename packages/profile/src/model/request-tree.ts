// Folds a request into a tree of its waits: under each is what it was waiting for, and an N+1 is one row.
import type { KeptRequest, OutboundCall, RequestWait, RequestWaitTotal, Stretch } from "./requests.ts";

interface RowTimes {
  /** From 0. A row's children follow it. */
  depth: number;
  count: number;
  /** With its children. Those that ran side by side each count. */
  inclusiveMs: number;
  /** The time in which any of them was under way. */
  wallMs: number;
  pending: number;
}

export interface WaitTreeRow extends RowTimes, RequestWaitTotal {
  type: "wait";
  /** Fewer than `count` where the request is `cut`. */
  waits: RequestWait[];
}

export interface OutboundTreeRow extends RowTimes {
  type: "outbound";
  /** They differ at most in the digits of their paths. */
  calls: OutboundCall[];
}

export type RequestTreeRow = WaitTreeRow | OutboundTreeRow;

interface Node {
  members: (RequestWait | OutboundCall)[];
  children: Map<string, Node>;
}

/** How far a length can be from its parts, when each time was rounded by itself. */
export const ROUNDING_US = 2;

export const waitKey = ({ file, line, column, kind }: Pick<RequestWait, "file" | "line" | "column" | "kind">): string =>
  `${line} ${column} ${kind} ${file}`;

const outboundKey = ({ method, url }: OutboundCall): string =>
  `${method} ${url.replace(/(?<=\/\/.+\/)[^/]*\d[^/]*/g, "")}`;

const lengthUs = ({ startUs, endUs }: Stretch): number => endUs - startUs;
const sumMs = (times: number[]): number => times.reduce((sum, us) => sum + us, 0) / 1000;

/** The stretches are in the order that they began. */
function wallMsOf(stretches: Stretch[]): number {
  let untilUs = -Infinity;
  return sumMs(
    stretches.map(({ startUs, endUs }) => -Math.max(startUs, untilUs) + (untilUs = Math.max(untilUs, endUs))),
  );
}

/** A client starts its call some turns after it was asked to, so this is the wait whose time is most like the call's. */
export function placeOutbound(call: OutboundCall, waits: RequestWait[]): RequestWait | undefined {
  let best: { wait?: RequestWait; likeness: number } = { likeness: 0 };
  for (const wait of waits) {
    if (call.call >= 0 ? wait.call !== call.call : wait.startUs > call.startUs) continue;
    const sharedUs = Math.min(wait.endUs, call.endUs) - Math.max(wait.startUs, call.startUs);
    const likeness = Math.min(sharedUs, wait.ownUs) / Math.max(lengthUs(wait), lengthUs(call));
    if (likeness > best.likeness) best = { wait, likeness };
  }
  return best.wait;
}

/** Finds for a wait the nearest of its callers' waits that was for it. */
function outerWaitFinder({ calls, waits }: KeptRequest): (wait: RequestWait) => RequestWait | undefined {
  const hasPassedOn = (wait: RequestWait): boolean => wait.ownUs < lengthUs(wait) - ROUNDING_US;
  const places = new Set(waits.filter(hasPassedOn).map(waitKey));
  const passedOn: RequestWait[][] = calls.map(() => []);
  for (const wait of waits) if (places.has(waitKey(wait))) passedOn[wait.call].push(wait);
  // Where the inner wait ended too soon to take any of the outer one's time, the others of its place decide.
  const wasFor = (outer: RequestWait, { endUs }: RequestWait): boolean =>
    outer.startUs <= endUs && endUs <= outer.endUs && (hasPassedOn(outer) || endUs - outer.startUs <= 2 * ROUNDING_US);
  return (wait) => {
    // A damaged record could make a ring of callers.
    for (let call = calls[wait.call].parent, left = calls.length; call >= 0 && left > 0; left--) {
      const outer = passedOn[call].find((each) => wasFor(each, wait));
      if (outer) return outer;
      call = calls[call].parent;
    }
    return undefined;
  };
}

function buildTree(request: KeptRequest): Node {
  const root: Node = { members: [], children: new Map() };
  const outerOf = outerWaitFinder(request);
  const nodes = new Map<RequestWait, Node>();
  const childOf = ({ children }: Node, key: string): Node =>
    children.get(key) ?? children.set(key, { members: [], children: new Map() }).get(key)!;
  function nodeOf(wait: RequestWait | undefined): Node {
    if (!wait) return root;
    if (!nodes.has(wait)) nodes.set(wait, root).set(wait, childOf(nodeOf(outerOf(wait)), waitKey(wait)));
    return nodes.get(wait)!;
  }
  for (const wait of request.waits) nodeOf(wait).members.push(wait);
  for (const call of request.outbound) {
    childOf(nodeOf(placeOutbound(call, request.waits)), outboundKey(call)).members.push(call);
  }
  return root;
}

function rowsBelow(node: Node, depth: number): RequestTreeRow[] {
  const children = [...node.children.values()].sort((a, b) => a.members[0].startUs - b.members[0].startUs);
  return children.flatMap((child): RequestTreeRow[] => {
    const { members } = child;
    const times: RowTimes = {
      depth,
      count: members.length,
      inclusiveMs: sumMs(members.map(lengthUs)),
      wallMs: wallMsOf(members),
      pending: members.filter(({ pending }) => pending).length,
    };
    if ("url" in members[0]) return [{ type: "outbound", ...times, calls: members as OutboundCall[] }];
    const { functionId, file, line, column, kind } = members[0];
    const waits = members as RequestWait[];
    const totalMs = sumMs(waits.map(({ ownUs }) => ownUs));
    const row: WaitTreeRow = { type: "wait", functionId, file, line, column, kind, ...times, totalMs, waits };
    return [row, ...rowsBelow(child, depth + 1)];
  });
}

/** Waits that were only summed go to the fullest row of their place, and are taken to have overlapped as its others did. */
function addSummed(rows: RequestTreeRow[], total: RequestWaitTotal): void {
  const same = rows.filter((row): row is WaitTreeRow => row.type === "wait" && waitKey(row) === waitKey(total));
  const row = same.toSorted((a, b) => b.count - a.count).at(0);
  if (!row) return void rows.push({ type: "wait", depth: 0, ...total, wallMs: total.inclusiveMs, waits: [] });
  const overlap = row.inclusiveMs > 0 ? row.wallMs / row.inclusiveMs : 1;
  for (const key of ["count", "totalMs", "inclusiveMs"] as const) {
    row[key] += total[key] - same.reduce((sum, each) => sum + each[key], 0);
  }
  row.wallMs = overlap * row.inclusiveMs;
}

/** In the order of a walk from the top, with siblings in the order that they began. */
export function requestTree(request: KeptRequest): RequestTreeRow[] {
  const rows = rowsBelow(buildTree(request), 0);
  if (request.cut) for (const total of request.waitTotals) addSummed(rows, total);
  const durationMs = (request.endUs - request.startUs) / 1000;
  for (const row of rows) row.wallMs = Math.min(row.wallMs, durationMs);
  return rows;
}
