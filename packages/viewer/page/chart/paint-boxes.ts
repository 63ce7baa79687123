// A row can have hundreds of thousands of boxes in view, which is far too many for a canvas call each. So a row is
// summed into one line of pixels, which is then stretched. Only boxes wide enough for a label are drawn one by one.
import { type Code, isSampled } from "../code.ts";
import type { Inks } from "../palette.ts";
import { type Boxes, firstReaching } from "./boxes.ts";
import type { Band, Range } from "./content.ts";
import { ROW_PX } from "./layout.ts";

/** What is the same for every row of one drawing. Lengths are in CSS pixels. */
export interface Scene {
  context: CanvasRenderingContext2D;
  inks: Inks;
  range: Range;
  /** The plot, right of the gutter. */
  left: number;
  width: number;
  pixelRatio: number;
  /** By frame id. */
  colours: Uint8Array;
  code: Code[];
  /** By frame id: 1 if it matches the search. Null when there is no search. */
  matches: Uint8Array | null;
  /** The function whose boxes are underlined. */
  selectedId: number | null;
}

export interface VisibleRow {
  band: Band;
  row: number;
  top: number;
}

interface PixelSum {
  /** The first box that isn't in the pixel. */
  past: number;
  /** The box that colours the pixel: one that matches the search, or else the widest. */
  shown: number;
  filled: number;
  selected: boolean;
}

/** Not -1, which is the id of every box that is no function. */
const NO_FUNCTION = -2;
const LEAST_LABEL_PX = 26;
const LABEL_INSET_PX = 5;
/** A pixel is as opaque as its boxes fill it, but never less than this, so that the briefest call shows. */
const LEAST_OPACITY = 0.45;
const EDGE_OPACITY = 0.35;
const PALE_OPACITY = 0.42;
const UNMATCHED_OPACITY = 0.22;
const ASIDE_OPACITY = 0.62;
const UNDERLINE_PX = 2;

export function xOf({ range, left, width }: Pick<Scene, "range" | "left" | "width">, position: number): number {
  return left + ((position - range.from) / (range.to - range.from)) * width;
}

/**
 * The boxes from `first` on that end by `limit`, which are all within one pixel. This loop sees every box in view, so
 * it stays a small function of its own that V8 optimises early.
 */
function sumPixel(scene: Scene, boxes: Boxes, first: number, last: number, limit: number): PixelSum {
  const { start, end, functionId } = boxes;
  const { matches } = scene;
  const selectedId = scene.selectedId ?? NO_FUNCTION;
  let past = first;
  let widest = first;
  let widestSize = 0;
  let filled = 0;
  let match = -1;
  let selected = false;
  do {
    const size = end[past] - start[past];
    filled += size;
    if (size > widestSize) {
      widestSize = size;
      widest = past;
    }
    const id = functionId[past];
    if (id === selectedId) selected = true;
    if (matches !== null && id >= 0 && matches[id] === 1) match = past;
  } while (++past < last && end[past] <= limit);
  return { past, shown: match >= 0 ? match : widest, filled, selected };
}

/** Fills `lines` with the row's pixels and then its underline's, and returns the boxes that have room for a label. */
function rasterize(scene: Scene, { band, row }: VisibleRow, lines: Uint32Array): number[] {
  const { boxes } = band;
  const { start, end, functionId } = boxes;
  const { colours, matches, pixelRatio, range, inks } = scene;
  const width = lines.length / 2;
  const scale = width / (range.to - range.from);
  const strength = band.look === "pale" ? PALE_OPACITY : 1;
  const isMatch = (id: number): boolean => id < 0 || matches![id] === 1;
  function pixelOf(box: number, filledPx: number, fading = 1): number {
    const id = functionId[box];
    const colour = band.colourOf?.(boxes.item[box]) ?? (id < 0 ? band.colour : colours[id]);
    const opacity =
      matches === null ? Math.min(1, LEAST_OPACITY + filledPx) * strength : isMatch(id) ? 1 : UNMATCHED_OPACITY;
    return (inks.pixels[colour] | ((opacity * fading * 255) << 24)) >>> 0;
  }
  const wide: number[] = [];

  for (let box = firstReaching(boxes, row, range.from), last = boxes.rowStart[row + 1]; box < last;) {
    const left = Math.max(0, (start[box] - range.from) * scale);
    if (left > width) break;
    const size = Math.min(width, (end[box] - range.from) * scale) - left;
    let x = Math.min(width - 1, Math.round(left));
    let pastX = x + 1;
    let shown = box;
    let filledPx = 1;
    let selected = functionId[box] === scene.selectedId;
    if (size < 2) {
      const sum = sumPixel(scene, boxes, box, last, range.from + (x + 0.5) / scale);
      ({ past: box, selected, shown } = sum);
      filledPx = sum.filled * scale;
    } else {
      pastX = Math.round(left + size);
      // The last pixel is fainter, to part the box from the next.
      if (size >= 4) lines[--pastX] = pixelOf(box, 1, EDGE_OPACITY);
      if (size >= LEAST_LABEL_PX * pixelRatio) wide.push(box);
      box++;
    }
    if (selected) lines.fill(inks.underlinePixel, width + x, width + pastX);
    const pixel = pixelOf(shown, filledPx);
    // Of two that share a pixel, the more opaque stays: a match, or the one that fills more of it.
    if (lines[x] >>> 24 > pixel >>> 24) x++;
    while (x < pastX) lines[x++] = pixel;
  }
  return wide;
}

function fitText(context: CanvasRenderingContext2D, text: string, room: number): string {
  // No glyph is under two pixels wide, so the rest of a very long name needn't be measured.
  let kept = text.slice(0, room / 2);
  let width = context.measureText(kept).width;
  if (width <= room) return kept;
  while (width > room && kept.length > 0) {
    kept = kept.slice(0, Math.min(kept.length - 1, (kept.length * room) / width));
    width = context.measureText(`${kept}…`).width;
  }
  return kept.length < 3 ? "" : `${kept.toWellFormed()}…`;
}

/** Of `Database.query`, the end says more than the start. */
function fitName(context: CanvasRenderingContext2D, name: string, room: number): string {
  const fitted = fitText(context, name, room);
  const lastPart = Math.max(name.lastIndexOf("."), name.lastIndexOf(">")) + 1;
  // The end of `89.3 ms` would be another number.
  return fitted === name || lastPart === 0 || /^\d/.test(name)
    ? fitted
    : fitText(context, `…${name.slice(lastPart)}`, room);
}

function paintLabels(scene: Scene, { band, top }: VisibleRow, wide: number[]): void {
  const { context, inks, matches } = scene;
  const { start, end, functionId, item } = band.boxes;
  for (const box of wide) {
    const left = Math.max(scene.left, xOf(scene, start[box]));
    const right = Math.min(scene.left + scene.width, xOf(scene, end[box]));
    const unmatched = matches !== null && matches[functionId[box]] === 0;
    if (functionId[box] >= 0 && isSampled(scene.code[functionId[box]]) && !unmatched) {
      context.fillStyle = inks.stripes;
      context.fillRect(left, top, right - left - 1, ROW_PX - 1);
    }
    context.fillStyle = unmatched ? inks.muted : band.look === "pale" && matches === null ? inks.text : inks.label;
    const text = fitName(context, band.label(item[box]), right - left - LABEL_INSET_PX - 3);
    context.fillText(text, left + LABEL_INSET_PX, top + ROW_PX / 2);
    const aside = band.aside?.(item[box]);
    if (aside) paintAside(context, aside, left + 2.5 * LABEL_INSET_PX + context.measureText(text).width, right, top);
    if (band.isOpenEnded?.(item[box])) paintTornEdge(scene, xOf(scene, end[box]), top);
  }
}

function paintAside(context: CanvasRenderingContext2D, text: string, left: number, right: number, top: number): void {
  if (right - left < LEAST_LABEL_PX || context.measureText(text).width > right - left - LABEL_INSET_PX) return;
  context.globalAlpha = ASIDE_OPACITY;
  context.fillText(text, left, top + ROW_PX / 2);
  context.globalAlpha = 1;
}

function paintTornEdge({ context, inks }: Scene, right: number, top: number): void {
  context.fillStyle = inks.background;
  context.beginPath();
  for (let step = 0; step <= 6; step++) context.lineTo(right - (step % 2) * 6, top + (step * ROW_PX) / 6);
  context.fill();
}

function paintFlags(scene: Scene, { band, row, top }: VisibleRow): void {
  const { context, inks, range } = scene;
  const { start, item, rowStart } = band.boxes;
  const last = rowStart[row + 1];
  const pixel = (range.to - range.from) / scene.width;
  for (let box = firstReaching(band.boxes, row, range.from); box < last && start[box] <= range.to;) {
    const x = Math.round(xOf(scene, start[box]));
    const next = Math.max(box + 1, firstReaching(band.boxes, row, start[box] + 2 * pixel));
    context.fillStyle = inks.accent;
    context.beginPath();
    for (const [dx, dy] of [
      [0, 2],
      [8, 6.5],
      [1.5, 10],
      [1.5, 17],
      [0, 17],
    ])
      context.lineTo(x + dx, top + dy);
    context.fill();
    const room = (next < last ? xOf(scene, start[next]) : Infinity) - x - 16;
    context.fillStyle = inks.text;
    if (room > LEAST_LABEL_PX)
      context.fillText(fitText(context, band.label(item[box]), Math.min(room, 400)), x + 12, top + ROW_PX / 2);
    box = next;
  }
}

export function paintRows(scene: Scene, rows: VisibleRow[]): void {
  const { context, pixelRatio } = scene;
  const width = Math.round(scene.width * pixelRatio);
  if (width <= 0 || rows.length === 0) return;
  const image = new ImageData(2 * width, rows.length);
  const pixels = new Uint32Array(image.data.buffer);
  const wideBoxes = rows.map((row, index) =>
    row.band.look === "flag"
      ? []
      : rasterize(scene, row, pixels.subarray(index * image.width, (index + 1) * image.width)),
  );
  const lines = new OffscreenCanvas(image.width, image.height);
  lines.getContext("2d")!.putImageData(image, 0, 0);
  context.imageSmoothingEnabled = false;
  rows.forEach((row, index) => {
    if (row.band.look === "flag") return paintFlags(scene, row);
    context.drawImage(lines, 0, index, width, 1, scene.left, row.top, scene.width, ROW_PX - 1);
    const underlineTop = row.top + ROW_PX - 1 - UNDERLINE_PX;
    context.drawImage(lines, width, index, width, 1, scene.left, underlineTop, scene.width, UNDERLINE_PX);
    paintLabels(scene, row, wideBoxes[index]);
  });
}
