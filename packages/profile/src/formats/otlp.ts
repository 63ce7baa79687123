// The kept requests as OpenTelemetry traces: one ExportTraceServiceRequest in OTLP's JSON encoding, with the names of
// the semantic conventions. What those have no name for begins with `tickflame.`.
import { createHash } from "node:crypto";
import { labelledName } from "../model/function-key.ts";
import type { Profile } from "../model/profile.ts";
import type { KeptRequest, OutboundCall, Stretch } from "../model/requests.ts";
import { projectNameOf } from "../package-of.ts";
import { type StallRow, stallRows } from "../stall-rows.ts";

const KIND = { internal: 1, server: 2, client: 3 };
const STATUS_ERROR = 2;
/** Bits of a span's `flags`, whose low byte is that of a `traceparent`. */
const FLAG = { sampled: 0x1, knowsIfParentIsRemote: 0x100, parentIsRemote: 0x200 };
const KNOWN_METHODS = new Set("CONNECT DELETE GET HEAD OPTIONS PATCH POST PUT QUERY TRACE".split(" "));
/** A version after 00 may have more fields. */
const TRACEPARENT = /^(?!ff)(?!00.{54})[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-([\da-f]{2})(?:-|$)/;

/** A number is an integer, and `ms` is a double. What is null or undefined is left out. */
type Attributes = Record<string, string | boolean | number | { ms: number } | null | undefined>;

interface SpanContext {
  traceId: string;
  spanId: string;
}

interface SpanFacts extends Pick<Stretch, "startUs" | "endUs"> {
  /** Unique within the request. */
  key: string;
  /** The parent's key. Only the request's own span has none. */
  parent?: string;
  name: string;
  kind: number;
  pending?: boolean;
  errorType?: string;
  attributes: Attributes;
  link?: SpanContext;
}

const ROOT = "request";
const callKey = (index: number): string => (index < 0 ? ROOT : `call ${index}`);

function keyValues(attributes: Attributes): object[] {
  return Object.entries(attributes).flatMap(([key, value]): object[] => {
    if (value === null || value === undefined) return [];
    // Protocol buffers take only valid UTF-8.
    if (typeof value === "string") return [{ key, value: { stringValue: value.toWellFormed() } }];
    if (typeof value === "boolean") return [{ key, value: { boolValue: value } }];
    return [{ key, value: typeof value === "number" ? { intValue: String(value) } : { doubleValue: value.ms } }];
  });
}

/** From a hash, so that two exports of a run agree. */
function hexId(profile: Profile, request: KeptRequest, key: string, bytes: number): string {
  const hash = createHash("sha256").update(JSON.stringify([profile.id, request.id, key]));
  return hash.digest("hex").slice(0, 2 * bytes);
}

function contextOf(profile: Profile, request: KeptRequest): SpanContext & { remoteParent?: string; flags: number } {
  const [, traceId, remoteParent, flags] = TRACEPARENT.exec(request.traceparent ?? "") ?? [];
  return {
    traceId: traceId ?? hexId(profile, request, "trace", 16),
    spanId: hexId(profile, request, ROOT, 8),
    remoteParent,
    flags: flags === undefined ? FLAG.sampled : parseInt(flags, 16),
  };
}

function describeMethod(method: string): { name: string; attributes: Attributes } {
  return KNOWN_METHODS.has(method)
    ? { name: method, attributes: { "http.request.method": method } }
    : { name: "HTTP", attributes: { "http.request.method": "_OTHER", "http.request.method_original": method } };
}

function codeAttributes(name: string | undefined, place: { file: string; line: number | null }): Attributes {
  return { "code.function.name": name, "code.file.path": place.file, "code.line.number": place.line };
}

function serverSpan(request: KeptRequest): SpanFacts {
  const { startUs, endUs, status, ending, route, fromFramework, blockedMs } = request;
  const method = describeMethod(request.method);
  return {
    key: ROOT,
    // The conventions allow only a framework's own route here and in `http.route`, and never a guess from the path.
    name: fromFramework ? `${method.name} ${route}` : method.name,
    kind: KIND.server,
    startUs,
    endUs,
    pending: ending === "open",
    errorType: ending === "aborted" ? "aborted" : status !== null && status >= 500 ? String(status) : undefined,
    attributes: {
      ...method.attributes,
      [fromFramework ? "http.route" : "tickflame.route"]: route,
      "http.response.status_code": status,
      "url.path": request.path,
      "url.scheme": request.scheme,
      "network.protocol.version": request.httpVersion,
      "tickflame.request.id": request.id,
      "tickflame.typical": request.typical,
      "tickflame.cut": request.cut || null,
      "tickflame.running_ms": { ms: request.runningMs },
      "tickflame.blocked_ms": blockedMs === null ? null : { ms: blockedMs },
    },
  };
}

function clientSpan(outbound: OutboundCall, index: number): SpanFacts {
  const { startUs, endUs, pending, status, failed } = outbound;
  const method = describeMethod(outbound.method);
  const url = URL.canParse(outbound.url) ? new URL(outbound.url) : undefined;
  return {
    key: `outbound ${index}`,
    parent: callKey(outbound.call),
    name: method.name,
    kind: KIND.client,
    startUs,
    endUs,
    pending,
    errorType: status !== null && status >= 400 ? String(status) : failed ? "_OTHER" : undefined,
    attributes: {
      ...method.attributes,
      "url.full": outbound.url,
      "server.address": url?.hostname.replace(/^\[|\]$/g, ""),
      "server.port": url && (Number(url.port) || (url.protocol === "https:" ? 443 : 80)),
      "http.response.status_code": status,
    },
  };
}

function codeSpans({ functions }: Profile, { calls, waits }: KeptRequest): SpanFacts[] {
  const callSpans = calls.map(({ startUs, endUs, pending, parent, functionId }, index): SpanFacts => {
    const fn = functions[functionId];
    const [name, attributes] = fn ? [labelledName(fn), codeAttributes(fn.name, fn)] : ["(unknown)", {}];
    return {
      key: callKey(index),
      parent: callKey(parent),
      name,
      kind: KIND.internal,
      startUs,
      endUs,
      pending,
      attributes,
    };
  });
  const waitSpans = waits.map((wait, index): SpanFacts => ({
    key: `wait ${index}`,
    parent: callKey(wait.call),
    name: `${wait.kind} ${wait.file}:${wait.line}`,
    kind: KIND.internal,
    startUs: wait.startUs,
    endUs: wait.endUs,
    pending: wait.pending,
    attributes: {
      ...codeAttributes(functions[wait.functionId]?.name, wait),
      "tickflame.own_ms": { ms: wait.ownUs / 1000 },
    },
  }));
  return [...callSpans, ...waitSpans];
}

function stallSpans(profile: Profile, request: KeptRequest, rows: StallRow[]): SpanFacts[] {
  return request.stalls.map(({ stall, startUs, endUs, ownMs, blockedMs, heldBy }, index) => {
    const row: StallRow | undefined = rows[stall];
    const frame = row?.ownFrame ?? row?.heldBy;
    const culprit = heldBy && profile.requests!.kept.find(({ id }) => id === heldBy.id);
    const context = culprit && contextOf(profile, culprit);
    return {
      key: `stall ${index}`,
      parent: ROOT,
      name: "stall",
      kind: KIND.internal,
      startUs,
      endUs,
      attributes: {
        ...(frame && codeAttributes(frame.name, frame)),
        "tickflame.own_ms": { ms: ownMs },
        "tickflame.blocked_ms": { ms: blockedMs },
        "tickflame.held_by": heldBy && `${heldBy.method} ${heldBy.route}`,
      },
      link: context ? { traceId: context.traceId, spanId: context.spanId } : undefined,
    };
  });
}

function spansOf(profile: Profile, request: KeptRequest, stalls: StallRow[]): object[] {
  const { traceId, remoteParent, flags } = contextOf(profile, request);
  // Nanoseconds since 1970 are past the integers that a double holds.
  const originNs = BigInt(Math.round(profile.startedAtMs * 1000)) * 1000n;
  const unixNano = (us: number): string => String(originNs + BigInt(Math.round(us * 1000)));
  return [
    serverSpan(request),
    ...codeSpans(profile, request),
    ...request.outbound.map(clientSpan),
    ...stallSpans(profile, request, stalls),
  ].map(({ key, parent, name, kind, startUs, endUs, pending, errorType, attributes, link }) => ({
    traceId,
    spanId: hexId(profile, request, key, 8),
    parentSpanId: parent === undefined ? remoteParent : hexId(profile, request, parent, 8),
    flags: flags | FLAG.knowsIfParentIsRemote | (parent === undefined && remoteParent ? FLAG.parentIsRemote : 0),
    name: name.toWellFormed(),
    kind,
    startTimeUnixNano: unixNano(startUs),
    endTimeUnixNano: unixNano(endUs),
    attributes: keyValues({ ...attributes, "error.type": errorType, "tickflame.pending": pending || null }),
    links: link && [link],
    status: errorType === undefined ? undefined : { code: STATUS_ERROR },
  }));
}

/** One line, as the files of OpenTelemetry's collector have. Each process is a resource. */
export function* otlpJson(profile: Profile): Iterable<string> {
  const stalls = stallRows(profile) ?? [];
  const kept = profile.requests?.kept ?? [];
  const processOf = ({ thread }: KeptRequest): number => profile.threads[thread].processKey;
  yield '{"resourceSpans":[';
  for (const [index, processKey] of [...new Set(kept.map(processOf))].entries()) {
    const { pid } = profile.threads.find((thread) => thread.processKey === processKey)!;
    const attributes = keyValues({
      "service.name": profile.root === null ? "unknown_service:node" : projectNameOf(profile.root),
      "service.instance.id": `${profile.id}/${pid}`,
      "telemetry.sdk.name": "tickflame",
      "telemetry.sdk.language": "nodejs",
    });
    yield `${index > 0 ? "," : ""}{"resource":${JSON.stringify({ attributes })},`;
    yield '"scopeSpans":[{"scope":{"name":"tickflame"},"spans":[';
    for (const [at, request] of kept.filter((each) => processOf(each) === processKey).entries()) {
      yield (at > 0 ? "," : "") + JSON.stringify(spansOf(profile, request, stalls)).slice(1, -1);
    }
    yield "]}]}";
  }
  yield "]}\n";
}
