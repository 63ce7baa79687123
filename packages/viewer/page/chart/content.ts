// What a chart shows. The timeline and the flame graphs are both bands of boxes along one axis.
import type { Frame } from "@tickflame/profile/model";
import type { Place } from "../recording.ts";
import { type Boxes, rowOfBox } from "./boxes.ts";

export interface Range {
  from: number;
  to: number;
}

export interface Description {
  title: string;
  place?: Place;
  facts: [name: string, value: string][];
  remark?: string;
  /** Innermost first. */
  stack?: string[];
}

export interface Band {
  /** Shown in the gutter. */
  name: string;
  boxes: Boxes;
  /** `pale` is for time that is mostly waiting, and `flag` for instants. */
  look: "solid" | "pale" | "flag";
  /** The palette index of the boxes that are no function. */
  colour: number;
  /** Rows past this are folded away until the reader asks for them. */
  rowLimit?: number;
  label(item: number): string;
  /** Follows the label, fainter, where there is room for all of it. */
  aside?(item: number): string;
  describe(item: number): Description;
  /** True for a box whose real end isn't known. */
  isOpenEnded?(item: number): boolean;
  /** Makes `boxes` for a band that is too large to lay out whole. Items are valid until the next call. */
  layOut?(range: Range, leastWidth: number, rowCount: number): void;
  /** The palette index of a box, where that isn't its function's. */
  colourOf?(item: number): number;
  /** What an address calls a box, where its item won't do, and the way back. That may lay the band out anew. */
  keyOf?(item: number): string;
  find?(key: string): BoxAt | undefined;
}

export interface Matches {
  count: number;
  /** What they have together, in words. What is inside another match counts once. */
  sum: string;
  /** The widest first. */
  boxAt(index: number): BoxAt;
}

export interface Track {
  /** A track with a title has a heading, which folds it. */
  title?: string;
  remark?: string;
  bands: Band[];
}

export interface ChartContent {
  /** The axis runs from 0 to here. */
  extent: number;
  /** What to show first, if not all of it. */
  opening?: Range;
  /** The finest step that means anything on the axis. It limits the zoom. */
  leastStep: number;
  /** Writes a position on the axis, precisely enough to tell it from one `step` away. */
  formatPosition(position: number, step: number): string;
  tracks: Track[];
  search?(isMatch: (frame: Frame, id: number | null) => boolean): Matches;
}

export interface BoxAt {
  band: Band;
  row: number;
  box: number;
}

/** A box that the reader chose. It is a copy, because a band may be laid out anew. */
export interface Chosen extends Description, Range {
  band: Band;
  row: number;
  key: string;
}

export function findBox(band: Band, key: string): BoxAt | undefined {
  if (band.find) return band.find(key);
  const box = /^\d+$/.test(key) ? band.boxes.item.indexOf(Number(key)) : -1;
  return box < 0 ? undefined : { band, row: rowOfBox(band.boxes, box), box };
}

export function choose({ band, row, box }: BoxAt): Chosen {
  const { start, end, item } = band.boxes;
  const key = band.keyOf?.(item[box]) ?? String(item[box]);
  return { ...band.describe(item[box]), band, row, key, from: start[box], to: end[box] };
}

export function formatTimePosition(positionUs: number, stepUs: number): string {
  if (positionUs === 0) return "0";
  const [unitUs, unit] = stepUs >= 1e4 ? [1e6, "s"] : positionUs >= 1e3 || stepUs >= 100 ? [1e3, "ms"] : [1, "µs"];
  const digits = Math.max(0, Math.ceil(-Math.log10(stepUs / unitUs) - 1e-9));
  return `${(positionUs / unitUs).toFixed(digits)} ${unit}`;
}
