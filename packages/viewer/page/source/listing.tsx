import { countOf, formatCount, formatMs, printable } from "@tickflame/profile/model";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { type Code, isSampled, nameOf, SAMPLED_MEANING, selfMsOf } from "../code.ts";
import { type Place, placeOf, type Recording } from "../recording.ts";
import { useVisibleRows } from "../use-visible-rows.ts";
import { highlight, markSites, type Piece } from "./highlight.ts";
import { collectLineFigures, collectLineWaits, type LineFigures } from "./line-figures.ts";

interface ListingProps {
  recording: Recording;
  lines: string[];
  place: Place;
  /** False if the file has changed so much that figures would stand beside the wrong lines. */
  withFigures: boolean;
  onPlace(place: Place): void;
}

/** Also in the styles. */
const LINE_PX = 20;
/** A minified file can be one line of megabytes. */
const MAX_LINE_CHARACTERS = 2000;
/** How far around the view the highlighter reads, to learn whether the view is inside a comment or a template. */
const CONTEXT_LINES = 200;
const MAX_NOTES = 4;

function Pieces({ pieces }: { pieces: Piece[] }): JSX.Element {
  return (
    <code>
      {pieces.map(({ text, style, site }, index) => (
        <span
          key={index}
          class={site ? `${style} site ${site.polymorphic ? "polymorphic" : ""}` : style}
          title={site?.metric}
        >
          {text.split("\t").map(printable).join("\t")}
        </span>
      ))}
    </code>
  );
}

const callsCell = (fn: Code): JSX.Element | string =>
  isSampled(fn) ? <em title={SAMPLED_MEANING}>sampled</em> : formatCount(fn.calls);

function describeFunction(fn: Code): string {
  const self = fn.selfMs === null ? "" : `, self ${formatMs(selfMsOf(fn))}`;
  return `${nameOf(fn)}: ${isSampled(fn) ? "sampled" : countOf(fn.calls, "call")}${self}`;
}

/** What the gutter has no column or no room for. */
function listNotes(figures: LineFigures, inGutter: Code | undefined): string[] {
  const notes = [
    ...figures.functions.filter((fn) => fn !== inGutter).map(describeFunction),
    ...figures.waits.map(({ count, maxMs, blockedMs, pending }) =>
      [
        count > 0 && `${countOf(count, "wait")}, max ${formatMs(maxMs)}`,
        blockedMs && `${formatMs(blockedMs)} blocked in all`,
        pending > 0 && `${formatCount(pending)} pending`,
      ]
        .filter(Boolean)
        .join(", "),
    ),
    ...figures.allocations.map(({ className, count }) => `${formatCount(count)} × new ${className}`),
    ...new Set(figures.sites.filter((site) => site.polymorphic).map((site) => site.metric)),
  ].filter(Boolean);
  return notes.length > MAX_NOTES
    ? [...notes.slice(0, MAX_NOTES), `${formatCount(notes.length - MAX_NOTES)} more`]
    : notes;
}

export function Listing({ recording, lines, place, withFigures, onPlace }: ListingProps): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  const { first, past } = useVisibleRows(scroller, lines.length, LINE_PX);
  const figuresOf = useMemo(
    () => (withFigures ? collectLineFigures(recording, place.file) : new Map<number, LineFigures>()),
    [recording, place.file, withFigures],
  );
  const ofRun = withFigures && !place.request;
  const requestWaits = withFigures && place.request ? collectLineWaits(place.request, place.file) : undefined;
  const selected: Code | undefined = withFigures ? recording.code[place.functionId ?? -1] : undefined;
  const timed = ofRun && recording.clock !== null;
  const hasWaits = useMemo(() => [...figuresOf.values()].some((figures) => figures.waits.length > 0), [figuresOf]);
  const waits = ofRun && hasWaits;

  useLayoutEffect(() => {
    const { scrollTop, clientHeight } = scroller.current!;
    const top = ((place.line ?? 1) - 1) * LINE_PX;
    // The loop around a wait, or the call before it, is often the cause.
    const abovePx = place.request ? clientHeight / 3 : Math.min(2 * LINE_PX, clientHeight / 4);
    if (top < scrollTop || top > scrollTop + clientHeight / 2) scroller.current!.scrollTop = top - abovePx;
  }, [place]);

  // A long line is shown from the selected function on.
  const firstColumn = (line: number): number =>
    line === selected?.line && lines[line - 1].length > MAX_LINE_CHARACTERS ? (selected.column ?? 0) : 0;
  // A function's first line is known to be code, so highlighting starts at the last one above the view.
  let anchor = first;
  while (anchor > Math.max(0, first - CONTEXT_LINES) && !figuresOf.has(anchor + 1)) anchor--;
  // A long line may be cut inside a string, so it is highlighted alone.
  const highlighted = highlight(
    lines.slice(anchor, past + CONTEXT_LINES).map((text) => (text.length > MAX_LINE_CHARACTERS ? "" : text)),
  );

  function renderLine(line: number): JSX.Element {
    const figures = figuresOf.get(line);
    const fn = selected?.line === line ? selected : figures?.functions[0];
    const ended = figures?.waits.filter((wait) => wait.count > 0) ?? [];
    const inside =
      selected && (isSampled(selected) ? line === selected.line : line >= selected.line && line <= selected.endLine);
    const column = firstColumn(line);
    const cut = lines[line - 1].length > MAX_LINE_CHARACTERS;
    const pieces = cut
      ? highlight([lines[line - 1].slice(column, column + MAX_LINE_CHARACTERS)])[0]
      : highlighted[line - 1 - anchor];
    const sites = figures?.sites.filter((site) => site.column < column + MAX_LINE_CHARACTERS) ?? [];
    const waited = requestWaits?.get(line);
    const notes = figures && ofRun ? listNotes(figures, fn) : [];
    if (waited?.pending) notes.push("still waiting");
    if (cut) notes.push("a long line, shown in part");
    return (
      <div key={line} class={`line ${inside ? "inside" : ""}`} aria-current={withFigures && line === place.line}>
        <div class="gutter" title={fn && nameOf(fn)} onClick={fn && (() => onPlace(placeOf(fn)))}>
          {ofRun && <span class="calls">{fn ? callsCell(fn) : figures?.idleFunctions[0] && "0"}</span>}
          {timed && (
            <span class="self" style={{ "--heat": Math.sqrt(((fn && selfMsOf(fn)) ?? 0) / recording.runningMs) || 0 }}>
              {fn && formatMs(selfMsOf(fn))}
            </span>
          )}
          {timed && <span class="total">{fn && formatMs(fn.totalMs)}</span>}
          {waits && (
            <span class="wait">{ended.length > 0 && formatMs(ended.reduce((sum, wait) => sum + wait.totalMs, 0))}</span>
          )}
          {requestWaits && <span class="count">{waited && formatCount(waited.count)}</span>}
          {requestWaits && <span class="wait">{waited && formatMs(waited.inclusiveMs)}</span>}
          <span class="line-number">{line}</span>
        </div>
        <Pieces pieces={markSites(pieces, sites, column)} />
        {notes.map((note, index) => (
          <span key={index} class="note">
            {printable(note)}
          </span>
        ))}
      </div>
    );
  }

  const callsCharacters = useMemo(
    () =>
      formatCount(
        recording.functions.reduce((most, fn) => (fn.file === place.file ? Math.max(most, fn.calls) : most), 0),
      ).length,
    [recording, place.file],
  );
  const style = {
    "--line-digits": String(lines.length).length,
    "--calls-digits": Math.max(recording.sampled ? 7 : 5, callsCharacters),
  };
  return (
    <div
      class={timed ? "listing timed" : "listing"}
      ref={scroller}
      tabIndex={0}
      role="region"
      aria-label="Source lines"
      style={style}
    >
      <div class="line head">
        <div class="gutter">
          {ofRun && <span class="calls">Calls</span>}
          {timed && <span class="self">Self</span>}
          {timed && <span class="total">Total</span>}
          {waits && <span class="wait">Wait</span>}
          {requestWaits && <span class="count">Waits</span>}
          {requestWaits && (
            <span class="wait" title="A sum, so waits that ran side by side each count">
              Waited
            </span>
          )}
          <span class="line-number" />
        </div>
        {requestWaits && <small>in this request</small>}
      </div>
      <div class="lines" style={{ height: `${lines.length * LINE_PX}px`, paddingTop: `${first * LINE_PX}px` }}>
        {Array.from({ length: past - first }, (_, offset) => renderLine(first + offset + 1))}
      </div>
    </div>
  );
}
