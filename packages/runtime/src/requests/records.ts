// Encodes a thread's routes and requests. It runs in the server's own thread, so what hasn't changed is encoded once.
import * as format from "@tickflame/profile/journal";
import { OTHER_ROUTES } from "@tickflame/profile/model";
import type { Context } from "./context.ts";
import { describeRequest, type Heading } from "./describe.ts";
import type { Request } from "./request.ts";
import type { Kept, Route } from "./route.ts";
import type { Routes } from "./routes.ts";
import { SHELF_BYTES } from "./shelf.ts";

/** The rest of the shelf is for the routes and the open requests. */
const KEPT_BYTES = SHELF_BYTES / 2;
const MOST_OPEN = 100;
const MOST_OPEN_IN_ROUTE = 20;
const MOST_OPEN_ROUTES = 200;

const encode = (record: format.RequestsRecord): Uint8Array =>
  format.encodeText(format.REQUESTS, JSON.stringify(record));

export class Records {
  readonly problems: string[] = [];
  readonly #routes: Routes;
  readonly #context: Context;
  #isFull = false;

  constructor(routes: Routes, context: Context) {
    this.#routes = routes;
    this.#context = context;
  }

  encode(open: Request[], nowUs: number): Uint8Array[] {
    const routes = this.#routes.all();
    const times = routes.map((route) => (route.encoded ??= encode({ route: route.describe() })));
    const all = [...times, ...this.#encodeKept(routes), ...this.#encodeOpen(open, nowUs)];
    let room = SHELF_BYTES - 2 ** 16;
    const fitting = all.filter(({ length }) => (room -= length) >= 0);
    const isFull = this.#isFull || fitting.length < all.length;
    return [encode({ following: { savedUs: nowUs, isFull, problems: this.problems } }), ...fitting];
  }

  #describe(request: Request, nowUs: number): Omit<format.RequestRecord, keyof Heading> {
    return describeRequest(request, nowUs, this.#context, (other) => this.#routes.nameOf(other).name);
  }

  #encodeOne(route: Route, kept: Kept): Uint8Array {
    if (kept.request) kept.json = JSON.stringify(this.#describe(kept.request, kept.endUs));
    kept.request = undefined;
    const given: Heading = { route: route.name, fromFramework: route.fromFramework, typical: kept === route.typical };
    const heading = JSON.stringify(given);
    if (kept.encoded?.heading !== heading) {
      const json = `{"request":${heading.slice(0, -1)},${kept.json.slice(1)}}`;
      kept.encoded = { heading, bytes: format.encodeText(format.REQUESTS, json) };
    }
    return kept.encoded.bytes;
  }

  /** When room is short, each route's slowest comes first, then its typical one, then its second slowest, and so on. */
  #encodeKept(routes: Route[]): Uint8Array[] {
    const ranked = routes.flatMap((route) =>
      route
        .kept()
        .sort((a, b) => b.durationUs - a.durationUs)
        .map((kept, at) => ({
          kept,
          bytes: this.#encodeOne(route, kept),
          rank: kept === route.typical ? Math.min(at, 0.5) : at,
        })),
    );
    ranked.sort((a, b) => a.rank - b.rank || b.kept.durationUs - a.kept.durationUs);
    let room = KEPT_BYTES;
    const dropped = new Set(ranked.filter(({ bytes }) => (room -= bytes.length) < 0).map(({ kept }) => kept));
    if (dropped.size > 0) {
      this.#isFull = true;
      for (const route of routes) route.forget(dropped);
    }
    return ranked.filter(({ kept }) => !dropped.has(kept)).map(({ bytes }) => bytes);
  }

  /** All are counted, and the oldest are described. */
  #encodeOpen(open: Request[], nowUs: number): Uint8Array[] {
    const counts = new Map<string, format.RouteRecord>();
    const described: Uint8Array[] = [];
    for (const request of open.toSorted((a, b) => a.id - b.id)) {
      const { name, fromFramework } = this.#routes.nameOf(request);
      const route = countedRoute(counts, request.arrival.method, name, fromFramework);
      if (++route.open > MOST_OPEN_IN_ROUTE || described.length >= MOST_OPEN) continue;
      const heading: Heading = { route: route.route, fromFramework: route.fromFramework, typical: false };
      described.push(encode({ request: { ...heading, ...this.#describe(request, nowUs) } }));
    }
    return [...[...counts.values()].map((route) => encode({ route })), ...described];
  }
}

function countedRoute(
  counts: Map<string, format.RouteRecord>,
  method: string,
  route: string,
  fromFramework: boolean,
): format.RouteRecord {
  const key = `${method} ${route}`;
  if (!counts.has(key) && counts.size >= MOST_OPEN_ROUTES && route !== OTHER_ROUTES) {
    return countedRoute(counts, "*", OTHER_ROUTES, false);
  }
  const none = { count: 0, aborted: 0, open: 0, totalUs: 0, leastUs: 0, maxUs: 0, histogram: [] };
  return counts.get(key) ?? counts.set(key, { method, route, fromFramework, ...none }).get(key)!;
}
