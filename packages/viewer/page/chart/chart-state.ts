import { firstReaching, nearestBox } from "./boxes.ts";
import { type Band, type BoxAt, type ChartContent, choose, type Chosen, type Range, type Track } from "./content.ts";
import { AXIS_PX, HEADING_PX, layOutStrips, pinnedHeading, ROW_PX, type Strip } from "./layout.ts";

export type Direction = "left" | "right" | "up" | "down";

const GUTTER_PX = 64;
const PICK_REACH_PX = 3;
const LEAST_READABLE_PX = 40;
const LEAST_STEPS_IN_VIEW = 4;
/** Rows that a lazy band lays out below the view, so that there is somewhere to scroll to. */
const SPARE_ROWS = 24;

/** What part of a chart is in view, and what is chosen. It outlives the canvas, so the timeline keeps its place. */
export class ChartState {
  readonly content: ChartContent;
  /** The width of the gutter. */
  readonly left: number;
  range: Range;
  scrollTop = 0;
  /** Of the plot. */
  width = 1000;
  height = 400;
  chosen: Chosen | null = null;
  strips: Strip[] = [];
  contentHeight = 0;
  /** Set by whoever draws the chart. */
  onChange: (() => void) | undefined;
  /** Set by whoever keeps its address. */
  onMove: (() => void) | undefined;
  /** The tracks that the reader folded, and the bands that the reader unfolded. */
  readonly toggled = new Set<Track | Band>();
  /** The chosen box is yet to be scrolled to, which takes the size that the chart is drawn in. */
  private isUnsettled = false;

  constructor(content: ChartContent) {
    this.content = content;
    this.left = content.tracks.some((track) => track.title !== undefined) ? GUTTER_PX : 0;
    this.range = { from: 0, to: content.extent };
    this.reset();
  }

  reset(): void {
    Object.assign(this, { chosen: null, scrollTop: 0 });
    this.toggled.clear();
    if (this.content.opening) this.frame(this.content.opening);
    else this.showAll();
  }

  private changed(): void {
    this.onChange?.();
    this.onMove?.();
  }

  /** Before each drawing. */
  resize(width: number, height: number): void {
    Object.assign(this, { width, height });
    this.layOut();
    if (this.isUnsettled) this.scrollToChosen();
    this.isUnsettled = false;
  }

  get span(): number {
    return this.range.to - this.range.from;
  }

  layOut(): void {
    const rowCount = Math.max(Math.ceil((this.scrollTop + this.height) / ROW_PX), this.chosen?.row ?? 0) + SPARE_ROWS;
    for (const { bands } of this.content.tracks) {
      for (const band of bands) band.layOut?.(this.range, this.span / this.width, rowCount);
    }
    ({ strips: this.strips, height: this.contentHeight } = layOutStrips(this.content.tracks, this.toggled));
    this.scrollTop = Math.max(0, Math.min(this.scrollTop, this.contentHeight + AXIS_PX - this.height));
  }

  private allowedSpan(span: number): number {
    return Math.min(this.content.extent, Math.max(span, this.content.leastStep * LEAST_STEPS_IN_VIEW));
  }

  show({ from, to }: Range): void {
    const span = this.allowedSpan(to - from);
    const start = Math.max(0, Math.min((from + to - span) / 2, this.content.extent - span));
    this.range = { from: start, to: start + span };
    this.changed();
  }

  showAll(): void {
    this.show({ from: 0, to: this.content.extent });
  }

  /** Leaves a margin, so that both ends of the box can be seen. */
  frame({ from, to }: Range): void {
    const margin = to > from ? (to - from) * 0.02 : this.span / 8;
    this.show({ from: from - margin, to: to + margin });
  }

  /** Keeps `anchor` where it is on the screen. By default that is the chosen box, if it is in view. */
  zoom(factor: number, anchor?: number): void {
    const { from, to } = this.range;
    const around = this.chosen && this.chosen.to >= from && this.chosen.from <= to ? this.chosen : this.range;
    anchor ??= (Math.max(from, around.from) + Math.min(to, around.to)) / 2;
    const scale = this.allowedSpan(this.span / factor) / this.span;
    this.show({ from: anchor - (anchor - from) * scale, to: anchor + (to - anchor) * scale });
  }

  pan(xPx: number, yPx = 0): void {
    const shift = (xPx / this.width) * this.span;
    this.scrollTop = Math.max(0, this.scrollTop + yPx);
    this.show({ from: this.range.from + shift, to: this.range.to + shift });
  }

  toggle(part: Track | Band): void {
    if (!this.toggled.delete(part)) this.toggled.add(part);
    // Folding from far down a track or band would otherwise leave the view in some other thread.
    const strip = this.strips.find((each) => (each.kind === "heading" ? each.track : each.band) === part);
    if (strip) this.scrollTop = Math.min(this.scrollTop, strip.top);
    this.changed();
  }

  positionAt(x: number): number {
    return this.range.from + ((x - this.left) / this.width) * this.span;
  }

  stripAt(y: number): Strip | undefined {
    if (y < AXIS_PX) return undefined;
    const pinned = y < AXIS_PX + HEADING_PX ? pinnedHeading(this.strips, this.scrollTop) : undefined;
    const inContent = y - AXIS_PX + this.scrollTop;
    return pinned ?? this.strips.find(({ top, height }) => inContent >= top && inContent < top + height);
  }

  boxAt(x: number, y: number): BoxAt | undefined {
    const strip = this.stripAt(y);
    if (strip?.kind !== "band" || x < this.left) return undefined;
    const { band } = strip;
    const row = Math.floor((y - AXIS_PX + this.scrollTop - strip.top) / ROW_PX);
    const reach = ((band.look === "flag" ? 3 : 1) * PICK_REACH_PX * this.span) / this.width;
    const box = nearestBox(band.boxes, row, this.positionAt(x), reach);
    return box < 0 ? undefined : { band, row, box };
  }

  select(at: BoxAt | undefined): void {
    this.chosen = at ? choose(at) : null;
    this.changed();
  }

  private scrollToChosen(): void {
    const strip = this.strips.find((each) => each.kind === "band" && each.band === this.chosen?.band);
    if (!strip) return;
    const top = strip.top + this.chosen!.row * ROW_PX;
    const room = this.height - AXIS_PX;
    const hidden = top < this.scrollTop + HEADING_PX || top + ROW_PX > this.scrollTop + room;
    if (hidden) this.scrollTop = Math.max(0, top - room / 3);
    this.layOut();
  }

  /** Chooses a box and scrolls to it, and leaves the range as it is. */
  restore(at: BoxAt): void {
    this.chosen = choose(at);
    this.isUnsettled = true;
  }

  zoomTo(at: BoxAt): void {
    this.reveal(at);
    this.frame(this.chosen!);
  }

  /** Like `reveal`, and zooms as far as it takes to read the box. */
  bringOut(at: BoxAt): void {
    this.reveal(at);
    const { from, to } = this.chosen!;
    const isCut = from < this.range.from || to > this.range.to;
    const isNarrow = ((to - from) / this.span) * this.width < LEAST_READABLE_PX;
    if (isCut || isNarrow) this.show({ from: from - 2 * (to - from), to: to + 2 * (to - from) });
  }

  /** Chooses a box, and unfolds, scrolls and pans as far as it takes to see it. */
  reveal(at: BoxAt): void {
    this.restore(at);
    const chosen = this.chosen!;
    this.toggled.delete(this.content.tracks.find((track) => track.bands.includes(at.band))!);
    if (at.row >= (at.band.rowLimit ?? Infinity)) this.toggled.add(at.band);
    const middle = (chosen.from + chosen.to) / 2;
    const inView = chosen.to >= this.range.from && chosen.from <= this.range.to;
    this.show(inView ? this.range : { from: middle - this.span / 2, to: middle + this.span / 2 });
  }

  /** Moves the choice to a neighbour: along the row, or to the row above or below, across bands and tracks. */
  step(direction: Direction): void {
    this.layOut();
    const next = direction === "left" || direction === "right" ? this.beside(direction) : this.across(direction);
    if (next) this.reveal(next);
  }

  private beside(direction: "left" | "right"): BoxAt | undefined {
    if (!this.chosen) return this.across("down");
    const { band, row, from, to } = this.chosen;
    if (row >= band.boxes.rowCount) return undefined;
    const { rowStart, start, end } = band.boxes;
    const past = rowStart[row + 1];
    let box = firstReaching(band.boxes, row, direction === "left" ? from : to);
    const isAfter = (): boolean => start[box] > from || end[box] > to;
    const isBefore = (): boolean => start[box] < from || end[box] < to;
    if (direction === "right") while (box < past && !isAfter()) box++;
    else if (box === past || !isBefore()) box--;
    return box >= rowStart[row] && box < past ? { band, row, box } : undefined;
  }

  private across(direction: "up" | "down"): BoxAt | undefined {
    const bands = this.content.tracks.flatMap((track) => track.bands);
    const { from, to } = this.chosen ?? this.range;
    const middle = (Math.max(from, this.range.from) + Math.min(to, this.range.to)) / 2;
    const sign = direction === "down" || !this.chosen ? 1 : -1;
    for (let index = this.chosen ? bands.indexOf(this.chosen.band) : 0; bands[index]; index += sign) {
      const band = bands[index];
      const { rowCount } = band.boxes;
      // Within a band only a caller or a callee will do. In another, the nearest box does.
      const own = band === this.chosen?.band;
      const firstRow = own ? this.chosen!.row + sign : sign > 0 ? 0 : Infinity;
      for (let row = sign > 0 ? firstRow : Math.min(firstRow, rowCount - 1); row >= 0 && row < rowCount; row += sign) {
        const box = nearestBox(band.boxes, row, middle, own ? (to - from) / 2 : Infinity);
        if (box >= 0) return { band, row, box };
      }
    }
    return undefined;
  }
}
