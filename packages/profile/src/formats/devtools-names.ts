// DevTools tells Chrome's own events by name alone. Given one of these without Chrome's arguments, its importer throws.

const CHROME_EVENT = new RegExp(
  `::|^(?:${[
    "(?:thread|process)_name|navigationStart|first(?:Contentful)?Paint|CpuProfile|ProfileChunk|Screenshot|TimeStamp",
    "ParseHTML|FunctionCall|Paint(?:Image)?|CommitLoad|Mark(?:Load|DOMContent)|InteractiveTime|DOMStats",
    "Timer(?:Install|Fire)|(?:Request|Fire)IdleCallback|(?:Schedule|Run|Abort)PostTaskCallback",
    "(?:Request|Begin)MainThreadFrame|NeedsBeginFrameChanged|FrameCommittedInBrowser|CompositeLayers",
    "ScheduleStyleRecalculation|UpdateLayoutTree|InvalidateLayout|LayoutShift|\\w+InvalidationTracking",
    "ActivateLayerTree|SetLayerTreeId|ScrollLayer|DrawFrame|MetaCharsetCheck|BeginRemoteFontLoad|PreloadRenderBlockingStatusChange",
    "WebSocket(?:Create|Destroy|Send(?:HandshakeRequest)?|Receive(?:HandshakeResponse)?)",
    "Resource(?:(?:Will)?SendRequest|ReceiveResponse|ReceivedData|Finish|MarkAsCached|ChangePriority)",
    "Tracing(?:StartedIn(?:Page|Browser)|SessionIdForWorker)|SoftNavigationStart|EventTiming",
    "Synthetic(?:NetworkRequest|SoftFirstContentfulPaint)",
  ].join("|")})$`,
);

/** It drops a measure that has the name of a step in a page's loading. */
const LOADING_STEP = new RegExp(
  `^(?:${[
    "(?:redirect|domainLookup|connect|response|(?:un)?loadEvent|domContentLoadedEvent)(?:Start|End)",
    "(?:worker|fetch|secureConnection|request)Start|commitNavigationEnd|dom(?:Loading|Interactive|Complete)",
  ].join("|")})$`,
);

/** The name itself, unless DevTools would take it for Chrome's. */
export function nameForDevTools(name: string, kind: "function" | "async" | "mark"): string {
  const isTaken = (CHROME_EVENT.test(name) && !name.includes(" ")) || (kind === "async" && LOADING_STEP.test(name));
  return isTaken ? `${name} (${kind})` : name;
}
