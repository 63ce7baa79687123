// The members that get short names in a page's runtime. The types below refuse a name that anything outside the bundle
// knows: a key of the journal's JSON, a member of the probes or the API, or a built-in.
import type * as format from "@tickflame/profile/journal";
import type { Frame, Probes } from "../probes.ts";
import type { BrowserRuntime } from "./runtime.ts";
import type { scope, WebWorker } from "./scope.ts";

type KeysOf<Each> = Each extends unknown ? keyof Each : never;

type Stored =
  | format.ThreadRecord
  | format.NamesRecord
  | format.NamesRecord["settings"]
  | format.MarkRecord
  | format.ClassRecord
  | format.SummaryRecord;
type Shared = BrowserRuntime | Probes | Frame;
type Scope = typeof scope;
type BuiltIn =
  | Scope
  | NonNullable<Scope["document" | "location"]>
  | WebWorker
  | ObjectConstructor
  | PropertyDescriptor
  | unknown[]
  | string
  | Float64Array
  | Map<object, object>
  | Math
  | Atomics
  | CallableFunction
  | RequestInit
  | Console
  | NodeJS.Process
  | Pick<NodeJS.ProcessVersions, "node">;

/** A name that is known outside becomes `never`, which it doesn't fit. */
function allPrivate<const Name extends string>(
  names: (Name & Exclude<Name, KeysOf<Stored | Shared | BuiltIn>>)[],
): string[] {
  return names;
}

// oxfmt-ignore
export const PRIVATE_MEMBERS = allPrivate([
  "bucket", "built", "bytes", "calls", "canTick", "classCount", "classId", "copies", "copyKind", "flipped", "counts",
  "credit", "current", "cutUs", "declareClass", "drain", "endedWaits", "exactCalls", "frames", "functionId",
  "generation", "histograms", "hot", "ids", "innerOverheadUs", "isProxy", "last", "maxUs", "names", "nestedCalls",
  "nowMs", "nowUs", "objects", "observe", "opened", "outerSpan", "starter", "found", "lookups", "leave", "outermostCalls", "parentFunction",
  "parentNode", "parentSpan", "partialCopies", "pathNode", "paths", "paused", "pendingUs", "pendingWaits", "place",
  "policy", "pulse", "reading", "recordType", "blockedUs", "resolved", "resumes", "reviewedUs", "ring", "runUs",
  "runningUs", "saveClass", "saveMark", "saveNames", "selfUs", "senders", "since", "siteId", "sliceFlags", "source",
  "span", "stack", "start", "adoptFile", "stats", "switched", "tag", "tallies", "thinsWhenHot", "tickUs",
  "ticking", "times", "toCheck", "totalUs", "transferredBytes", "untilReview", "waitUs", "waits", "wakeHelper",
  "width", "words", "floats", "siteBase",
]);
