import {
  countOf,
  formatCount,
  formatMs,
  type FunctionProfile,
  printable,
  type SampledFunction,
} from "@tickflame/profile/model";
import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { type SourceChange, splitLines } from "../../src/page-data.ts";
import { type Code, isSampled, isWebAssembly, nameOf, SAMPLED_MEANING, selfMsOf } from "../code.ts";
import { Icon } from "../controls.tsx";
import { findDoubts } from "../doubts.ts";
import { formatPlace, type Place, readJsonBlock, type Recording } from "../recording.ts";
import { Callers } from "./callers.tsx";
import { Listing } from "./listing.tsx";
import { StallStack } from "./stall-stack.tsx";

interface SourcePaneProps {
  recording: Recording;
  place: Place | undefined;
  /** Why the latest jump found nothing. */
  miss: string | undefined;
  onPlace(place: Place): void;
  onSlowest(fn: Code): void;
}

const CHANGES: Record<SourceChange, string> = {
  newer: "This file was saved after the run began. If it changed, figures may be beside the wrong lines.",
  moved:
    "This file has changed since the run, and its functions aren't where they were, so it is shown without figures.",
};

/** A file is unpacked when it is first shown, so that its size doesn't delay the charts. Null if it is damaged. */
function useLines(block: string | undefined): string[] | null | undefined {
  const [files, setFiles] = useState(new Map<string, string[] | null>());
  useLayoutEffect(() => {
    if (block === undefined || files.has(block)) return;
    readJsonBlock<string>(block)
      .then(splitLines, () => null)
      .then((lines) => setFiles((known) => new Map(known).set(block, lines)));
  }, [block]);
  return block === undefined ? undefined : files.get(block);
}

interface Summary {
  figures: string[][];
  remarks: string[];
}

function summarizeSampled(fn: SampledFunction): Summary {
  const times = { Self: fn.selfMs, Total: fn.totalMs, "Longest run": fn.longestRunMs };
  const figures = Object.entries(times).map(([name, ms]) => [name, formatMs(ms)]);
  return { figures: [...figures, ["Package", printable(fn.package)]], remarks: [SAMPLED_MEANING] };
}

function summarizeProbed(fn: FunctionProfile, recording: Recording): Summary {
  const times = {
    Self: selfMsOf(fn),
    "In sampled callees": (fn.exclusiveMs !== null && fn.selfMs! - fn.exclusiveMs) || null,
    Total: fn.totalMs,
    Mean: fn.meanMs,
    p50: fn.p50Ms,
    p99: fn.p99Ms,
    Max: fn.maxMs,
    Wait: fn.waitMs || null,
  };
  const figures = Object.entries(times).flatMap(([name, ms]) => (ms === null ? [] : [[name, formatMs(ms)]]));
  const latency = [fn.latencyP50Ms, fn.latencyP99Ms, fn.latencyMaxMs];
  if (fn.latencyMaxMs !== null) figures.push(["Latency p50, p99, max", latency.map(formatMs).join(", ")]);
  const remarks = findDoubts(recording, fn).map(({ meaning }) => meaning);
  return { figures: [["Calls", formatCount(fn.calls)], ...figures], remarks };
}

function Figures({ fn, recording }: { fn: Code; recording: Recording }): JSX.Element {
  const { figures, remarks } = isSampled(fn) ? summarizeSampled(fn) : summarizeProbed(fn, recording);
  const before = recording.changeOf.get(fn.id)?.before;
  if (before === null) remarks.unshift(isSampled(fn) ? "No sample caught it before." : "It didn't run before.");
  else if (before) {
    const parts = [
      before.calls !== null && countOf(before.calls, "call"),
      before.totalMs !== null && `self ${formatMs(before.selfMs)}, total ${formatMs(before.totalMs)}`,
    ];
    figures.push(["Before", parts.filter(Boolean).join(", ")]);
  }
  const candidate = recording.candidateOf.get(fn.id);
  if (candidate)
    remarks.unshift(`${candidate.uncertain ? "An uncertain" : "A"} candidate, for its ${candidate.reason}.`);
  return (
    <div class="figures">
      <dl>
        {figures.map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt> <dd>{value}</dd>{" "}
          </div>
        ))}
      </dl>
      {remarks.length > 0 && <p title={remarks.join(" ")}>{remarks.join(" ")}</p>}
    </div>
  );
}

function explainAbsence({ sources }: Recording, file: string): string {
  if (!sources) return "The source is left out: the page was made with --no-source.";
  const source = sources.find((each) => each.file === file);
  if (source && "absent" in source) return `The source is left out: ${source.absent}.`;
  const kind = isWebAssembly({ file }) ? "WebAssembly" : file === "(eval)" ? "Code from eval" : "Node's own code";
  return `${kind} has no source to show. Its callers are in the bottom-up flame graph.`;
}

function explainGone(code: Code): string {
  const fate = isSampled(code) ? "was sampled before. No sample caught it after" : "ran only before";
  return `${nameOf(code)}, at ${formatPlace(code)}, ${fate}. The page has the source of the run after.`;
}

export function SourcePane({ recording, place, miss, onPlace, onSlowest }: SourcePaneProps): JSX.Element {
  const fn: Code | undefined = recording.code[place?.functionId ?? -1];
  const source = recording.sources?.find(({ file }) => file === place?.file);
  const embedded = source && "block" in source ? source : undefined;
  const lines = useLines(embedded?.block);
  const gone = fn ? undefined : recording.allCode[place?.functionId ?? -1];
  if (!place || gone) {
    const about = gone && explainGone(gone);
    return (
      <section class="pane" aria-label="Source">
        <p class="empty">{about ?? miss ?? "The source of the function that you choose shows here."}</p>
      </section>
    );
  }
  const name = fn ? nameOf(fn) : printable(place.name ?? "(top level)");
  const slowest = fn && isSampled(fn) ? "Longest run" : "Slowest call";
  return (
    <section class="pane" aria-label="Source">
      {place.stall && (
        <StallStack
          recording={recording}
          stall={place.stall}
          selectedId={place.functionId}
          onPlace={(frame) => onPlace({ ...frame, request: place.request })}
        />
      )}
      <div class="toolbar">
        <h2 title={name}>{name}</h2>
        <span class="place">
          <bdi>{formatPlace(place)}</bdi>
        </span>
        {fn && recording.clock !== null && !place.request && (
          <button
            class="button"
            title={`Jump to this function's ${slowest.toLowerCase()} (J)`}
            onClick={() => onSlowest(fn)}
          >
            <Icon name="target" /> {slowest}
          </button>
        )}
      </div>
      {fn && !place.stall && !place.request && (
        <>
          <Figures fn={fn} recording={recording} />
          {!isSampled(fn) && <Callers recording={recording} fn={fn} onPlace={onPlace} />}
        </>
      )}
      {miss && (
        <p class="notice" role="alert">
          {miss}
        </p>
      )}
      {embedded?.change && <p class="notice">{CHANGES[embedded.change]}</p>}
      {lines && (
        <Listing
          key={place.file}
          recording={recording}
          lines={lines}
          place={place}
          withFigures={embedded?.change !== "moved"}
          onPlace={onPlace}
        />
      )}
      {lines === null && <p class="empty">This part of the page is damaged. Download or copy the file again.</p>}
      {!embedded && <p class="empty">{explainAbsence(recording, place.file)}</p>}
    </section>
  );
}
