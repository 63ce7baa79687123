import { expect, test } from "vitest";
import { Request } from "../src/requests/request.ts";
import { Route } from "../src/requests/route.ts";

const ARRIVAL = { method: "GET", target: "/", isSecure: false, httpVersion: "1.1", traceparent: undefined };

test.for([1, 30, 59])("a slow request %i s before an hour's end is kept, though the start had slower ones", (left) => {
  const route = new Route("GET", "/", true);
  const serve = (endS: number, tookMs: number) => {
    const request = new Request(1, ARRIVAL, endS * 1e6 - tookMs * 1000);
    route.add(Object.assign(request, { endUs: endS * 1e6, ending: "finished" }), () => 0);
  };
  const endS = 3620;
  for (let tenth = 200; tenth < 10 * endS; tenth++) {
    serve(tenth / 10, tenth < 250 ? 2000 : tenth === 10 * (endS - left) ? 300 : 5 + (tenth % 7));
  }
  const keptMs = route.kept().map(({ durationUs }) => Math.round(durationUs / 1000));
  expect(keptMs).toContain(300);
  expect(keptMs.length).toBeLessThanOrEqual(13);
  expect(Math.round(route.typical!.durationUs / 1000)).toBe(8);
});
