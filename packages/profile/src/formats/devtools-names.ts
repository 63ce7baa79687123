// DevTools tells Chrome's own events by name alone. Given one of these without Chrome's arguments, its importer throws,
// or its panel shows another title: `Program` as "Other".

const CHROME_EVENT = new RegExp(
  `::|^(?:[vV]8|BlinkGC|CppGC)\\.|^(?:${[
    "(?:thread|process)_name|navigationStart|first(?:Contentful)?Paint|CpuProfile|ProfileChunk|Screenshot|TimeStamp",
    "ParseHTML|FunctionCall|Paint(?:Image)?|CommitLoad|Mark(?:Load|DOMContent)|InteractiveTime|DOMStats",
    "Timer(?:Install|Fire)|(?:Request|Fire)IdleCallback|(?:Schedule|Run|Abort)PostTaskCallback",
    "(?:Request|Begin)MainThreadFrame|NeedsBeginFrameChanged|FrameCommittedInBrowser|CompositeLayers",
    "ScheduleStyleRecalculation|UpdateLayoutTree|InvalidateLayout|LayoutShift|\\w+InvalidationTracking",
    "ActivateLayerTree|SetLayerTreeId|ScrollLayer|DrawFrame|MetaCharsetCheck|BeginRemoteFontLoad|PreloadRenderBlockingStatusChange",
    "WebSocket(?:Create|Destroy|Send(?:HandshakeRequest)?|Receive(?:HandshakeResponse)?)",
    "Resource(?:(?:Will)?SendRequest|ReceiveResponse|ReceivedData|Finish|MarkAsCached|ChangePriority)",
    "Tracing(?:StartedIn(?:Page|Browser)|SessionIdForWorker)|SoftNavigationStart|EventTiming",
    "Synthetic(?:NetworkRequest|SoftFirstContentfulPaint|LayoutShift(?:Cluster)?)",
    "Program|ProfileCall|EventDispatch|(?:GPU|Run|Async|Raster)Task|RunMicrotasks|XHR(?:Load|ReadyStateChange)",
    "PrePaint|PaintSetup|UpdateLayer(?:Tree)?|HitTest|ComputeIntersections|ParseAuthorStyleSheet|EvaluateScript",
    "(?:Request|Cancel|Fire)AnimationFrame|CancelIdleCallback|TimerRemove|(?:Schedule|Handle)PostMessage",
    "Do(?:Encrypt|Decrypt|Digest|Sign|Verify)(?:Reply)?|GCEvent|M(?:aj|in)orGC|ConsoleTime|UserTiming",
    "BeginFrame|FrameStartedLoading|EmbedderCallback",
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
