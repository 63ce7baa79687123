import { createRequire } from "node:module";
import * as conventions from "@opentelemetry/semantic-conventions";
import { beforeAll, expect, test } from "vitest";
import { lineWith, MARKUP, PARENT_ID, recordOddRequests, SECRET, TRACE_ID } from "../support/odd-requests.ts";
import { recordRun } from "../support/record.ts";

// Later releases of this package have no generated definitions.
const { proto } = createRequire(import.meta.url)(
  "@opentelemetry/otlp-transformer/build/src/generated/root.js",
).opentelemetry;
const { ExportTraceServiceRequest } = proto.collector.trace.v1;
const { SpanKind } = proto.trace.v1.Span;
const ERROR = { code: proto.trace.v1.Status.StatusCode.STATUS_CODE_ERROR };
const ID_DIGITS: Record<string, number> = { traceId: 32, spanId: 16, parentSpanId: 16 };

let run: Awaited<ReturnType<typeof recordOddRequests>>;
let text: string;
let spans: any[];
const exportOtlp = (...args: string[]) => run.project.tickflame(["export", ...args, "--format", "otlp", "--out", "-"]);
const valuesOf = ({ attributes }: any) =>
  Object.fromEntries(attributes.map(({ key, value }: any) => [key, Object.values(value)[0]]));

beforeAll(async () => {
  run = await recordOddRequests();
  const { status, stdout, stderr } = await exportOtlp();
  expect(status, stderr).toBe(0);
  text = stdout;
  spans = JSON.parse(text).resourceSpans[0].scopeSpans[0].spans.map((span: any) => ({
    ...span,
    values: valuesOf(span),
  }));
});

function traceOf(path: string) {
  const root = spans.find(({ values }) => values["url.path"] === path);
  return { root, below: spans.filter((span) => span.traceId === root.traceId && span !== root) };
}

/** Sends it through the binary encoding, from which a field of another name or type doesn't come back as it was. */
function expectSchema(json: string) {
  const message = JSON.parse(json, (key, value) => {
    if (!(key in ID_DIGITS) || typeof value !== "string") return value;
    expect(value).toMatch(new RegExp(`^(?!0+$)[0-9a-f]{${ID_DIGITS[key]}}$`));
    // Ids in hex are where OTLP's JSON differs from that of other protocol buffers.
    return Buffer.from(value, "hex").toString("base64");
  });
  const bytes = ExportTraceServiceRequest.encode(ExportTraceServiceRequest.fromObject(message)).finish();
  const decoded = ExportTraceServiceRequest.decode(bytes);
  expect(ExportTraceServiceRequest.verify(decoded)).toBeNull();
  expect(ExportTraceServiceRequest.toObject(decoded, { longs: String, bytes: String })).toStrictEqual(message);
}

test("the export fits OpenTelemetry's schema, by a check that a wrong name or type fails", () => {
  expectSchema(text);
  for (const [right, wrong] of [
    ['"parentSpanId"', '"parent_span_id"'],
    ['"kind":2', '"kind":"SPAN_KIND_SERVER"'],
    ['"kind":2', '"kind":9'],
    [/"endTimeUnixNano":"(\d+)"/, '"endTimeUnixNano":$1'],
    ['"intValue":"200"', '"stringValue":200'],
    [/"traceId":"\w/, '"traceId":"'],
  ] as const) {
    expect(() => expectSchema(text.replace(right, wrong)), wrong).toThrow();
  }
});

test("every attribute is a stable one of the conventions, or says that it is tickflame's", () => {
  const { resource } = JSON.parse(text).resourceSpans[0];
  const stable = Object.entries(conventions).flatMap(([name, key]) => (name.startsWith("ATTR_") ? [key] : []));
  const keys = new Set([resource, ...spans].flatMap((each) => Object.keys(valuesOf(each))));
  expect([...keys].filter((key) => !stable.includes(key as never) && !key.startsWith("tickflame."))).toEqual([]);
  expect(valuesOf(resource)).toMatchObject({ "service.name": "odd-server", "telemetry.sdk.language": "nodejs" });
});

test("each kept request is a server span at its own time, with all that it did below it", () => {
  const { requests, startedAtMs } = run.profile;
  expect(spans.filter(({ kind }) => kind === SpanKind.SPAN_KIND_SERVER)).toHaveLength(requests!.kept.length);
  expect(new Set(spans.map(({ spanId }) => spanId)).size).toBe(spans.length);
  for (const { path, startUs, endUs, calls, waits, outbound, stalls } of requests!.kept) {
    const { root, below } = traceOf(path);
    const [start, end] = [BigInt(root.startTimeUnixNano), BigInt(root.endTimeUnixNano)];
    expect(Number(start) / 1e6).toBeCloseTo(startedAtMs + startUs / 1000, 1);
    expect(Number(end - start) / 1000).toBeCloseTo(endUs - startUs, 1);
    expect(below).toHaveLength(calls.length + waits.length + outbound.length + stalls.length);
    for (const span of below) {
      expect([root, ...below].map(({ spanId }) => spanId)).toContain(span.parentSpanId);
      expect(BigInt(span.startTimeUnixNano) >= start && BigInt(span.endTimeUnixNano) <= end, span.name).toBe(true);
    }
  }
});

test("a request has its route, and its waits have their lines", () => {
  const { root, below } = traceOf("/lists/1");
  expect(root.name).toBe("GET /lists/:id");
  expect(root.values).toMatchObject({
    "http.request.method": "GET",
    "http.route": "/lists/:id",
    "http.response.status_code": "200",
    "url.scheme": "http",
    "network.protocol.version": "1.1",
  });
  const line = lineWith("// the loop");
  const loop = below.filter(({ name }) => name === `await main.js:${line}`);
  const wait = {
    kind: SpanKind.SPAN_KIND_INTERNAL,
    parentSpanId: below.find(({ name }) => name === "listAll").spanId,
    values: { "code.function.name": "listAll", "code.file.path": "main.js", "code.line.number": `${line}` },
  };
  expect(loop).toMatchObject(Array(5).fill(wait));
});

test("a valid traceparent gives the trace and the parent, and other ids are the same in every export", async () => {
  expect(traceOf("/lists/1").root).toMatchObject({ traceId: TRACE_ID, parentSpanId: PARENT_ID, flags: 0x300 });
  const { parentSpanId, flags } = traceOf("/lists/2").root;
  expect([parentSpanId, flags]).toEqual([undefined, 0x101]);
  expect((await exportOtlp()).stdout).toBe(text);
  expect(text).not.toContain(SECRET);
});

test("errors are as the conventions say: a 404 is the client's and not the server's", () => {
  const outcome = ({ status, values }: any) => [status, values["error.type"], values["http.response.status_code"]];
  const clients = traceOf("/proxy").below.filter(({ kind }) => kind === SpanKind.SPAN_KIND_CLIENT);
  expect(clients.map(outcome)).toEqual([
    [ERROR, "404", "404"],
    [ERROR, "_OTHER", undefined],
  ]);
  const { name, values } = clients[0];
  expect([name, values["server.address"]]).toEqual(["GET", "127.0.0.1"]);
  expect(values["url.full"]).toBe(`http://127.0.0.1:${values["server.port"]}/missing`);
  expect(["/missing", "/proxy", "/stuck/60000", "/stuck/70000"].map((path) => outcome(traceOf(path).root))).toEqual([
    [undefined, undefined, "404"],
    [ERROR, "502", "502"],
    [ERROR, "aborted", undefined],
    [undefined, undefined, undefined],
  ]);
  expect(traceOf("/stuck/70000").root.values["tickflame.pending"]).toBe(true);
});

test("a guessed route and an unknown method stay out of the name", () => {
  const { name, values } = traceOf(`/${MARKUP}`).root;
  expect([name, values["http.route"]]).toEqual(["HTTP", undefined]);
  expect(values).toMatchObject({ "http.request.method": "_OTHER", "http.request.method_original": "PURGE" });
});

test("a stall has its code, and links to the request that caused it", () => {
  const stall = traceOf("/victim").below.find(({ values }) => values["tickflame.held_by"] === "GET /crunch");
  const { traceId, spanId } = traceOf("/crunch").root;
  expect(stall).toMatchObject({
    name: "stall",
    links: [{ traceId, spanId }],
    values: { "code.function.name": "crunch" },
  });
});

test("a run without requests says what to type", async () => {
  run.project.write({ "quiet.js": "(function main() {})();" });
  for (const [flags, cause] of [
    [[], "didn't follow any"],
    [["--requests"], "no HTTP request came"],
  ] as const) {
    await recordRun(run.project, "quiet", [...flags], ["quiet.js"]);
    const { status, stdout, stderr } = await exportOtlp("quiet");
    expect([status, stdout]).toEqual([2, ""]);
    expect(stderr).toMatch(new RegExp(`${cause}.*tickflame run --requests`, "s"));
  }
});
