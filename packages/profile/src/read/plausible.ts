// Format 1 has no checksums, so damage shows only where a record makes no sense. Nothing past these checks can throw.
import { COPY_KINDS } from "../journal/events.ts";
import * as format from "../journal/format.ts";
import { LOADS } from "../journal/loads.ts";
import { REQUESTS, type RequestsRecord } from "../journal/requests.ts";
import { COPY_ROWS, PATH_ROWS } from "../journal/rows.ts";
import { PLACES, SAMPLER, SAMPLES } from "../journal/samples.ts";

/** Over 30 years in microseconds, and more calls than a thread makes in as long. */
export const LARGEST_NUMBER = 1e15;

function has(value: unknown, type: string, ...keys: string[]): boolean {
  return typeof value === "object" && value !== null && keys.every((key) => typeof Reflect.get(value, key) === type);
}

function isNames({ settings, table }: format.NamesRecord): boolean {
  const lists = [table?.functions, table?.sites, table?.classes ?? []];
  if (!["survey", "narrowed", "count"].includes(settings?.mode) || ![table?.files, ...lists].every(Array.isArray)) {
    return false;
  }
  return lists.every((entries) => entries.every((entry) => typeof table.files[entry?.[0]] === "string"));
}

function isRequests(record: RequestsRecord): boolean {
  if ("following" in record) return Array.isArray(record.following.problems);
  if ("route" in record) return has(record.route, "string", "method", "route") && Array.isArray(record.route.histogram);
  const { calls, waits, otherWaits, outbound, runs, otherRuns } = record.request;
  return (
    has(record.request, "string", "method", "route", "path") &&
    [calls, waits, otherWaits, outbound, runs, otherRuns].every((list) => list.every(Array.isArray)) &&
    waits.every(([call]) => call in calls) &&
    [...calls, ...outbound].every(([call]) => call === -1 || call in calls)
  );
}

const JSON_CHECKS: Record<number, (value: never) => boolean> = {
  [format.THREAD]: (value) =>
    has(value, "string", "host", "processName", "threadName") &&
    has(value, "number", "pid", "threadId", "originUs", "wallOriginMs", "startUs", "exactResolutionUs"),
  [format.NAMES]: (value) => has(value, "number", "firstFunction", "firstSite") && isNames(value),
  [format.MARK]: (value) => has(value, "string", "name") && has(value, "number", "timeUs"),
  [format.CLASS]: (value) => has(value, "string", "name") && has(value, "number", "id"),
  [format.COPY_SITE]: (value: format.CopySiteRecord) =>
    has(value, "string", "scriptName") &&
    has(value, "number", "id", "line", "functionLine") &&
    (value.original === undefined || (has(value.original, "string", "file") && has(value.original, "number", "line"))),
  [SAMPLER]: (value) => has(value, "object", "settings"),
  [SAMPLES]: (value) => has(value, "object", "frames", "nodes", "runs", "stalls"),
  [PLACES]: (value) => has(value, "object", "ranges"),
  [REQUESTS]: isRequests,
  [LOADS]: (value) => has(value, "object", "marks"),
  [format.SUMMARY]: (value: format.SummaryRecord) =>
    has(value, "number", "endUs", "observedUs", "ticks", "tickedUs", "overheadUs", "exactCallUs", "repairs") &&
    Array.isArray(value.thresholdsUs),
};

/** Undefined if the payload isn't a record of this type. */
export function parseRecord<T>(type: number, payload: Uint8Array): T | undefined {
  try {
    const value = JSON.parse(new TextDecoder().decode(payload));
    return (JSON_CHECKS[type]?.(value as never) ?? true) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function areRows(type: number, numbers: Float64Array): boolean {
  for (let at = 0; at < numbers.length; at++) if (!(Math.abs(numbers[at]) < LARGEST_NUMBER)) return false;
  if (type === PATH_ROWS.recordType) {
    for (let node = 1; node < numbers.length / PATH_ROWS.width; node++) {
      const parent = numbers[node * PATH_ROWS.width + PATH_ROWS.at.parentNode];
      if (!(Number.isInteger(parent) && parent >= 0 && parent < node)) return false;
    }
  }
  const isKind = (value: number, at: number): boolean =>
    at % COPY_ROWS.width !== COPY_ROWS.at.copyKind || value in COPY_KINDS;
  return type !== COPY_ROWS.recordType || numbers.every(isKind);
}
