import { countOf } from "@tickflame/profile/model";
import type { ChartContent, Chosen } from "./content.ts";
import { AXIS_PX, HEADING_PX, pinnedHeading, ROW_PX, type Strip } from "./layout.ts";
import { paintRows, type Scene, type VisibleRow, xOf } from "./paint-boxes.ts";

export interface ChartScene extends Scene {
  content: ChartContent;
  strips: Strip[];
  height: number;
  scrollTop: number;
  chosen: Chosen | null;
  hovered: Chosen | null;
}

const LEAST_TICK_GAP_PX = 100;
const MARGIN_PX = 12;

/** Sizes a canvas to the screen's pixels, and gives a context that counts in CSS pixels. */
export function prepareCanvas(canvas: HTMLCanvasElement, width: number, height: number): CanvasRenderingContext2D {
  const [pixelWidth, pixelHeight] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== pixelWidth || canvas.height !== pixelHeight) {
    Object.assign(canvas, { width: pixelWidth, height: pixelHeight });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  }
  const context = canvas.getContext("2d")!;
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  return context;
}

/** Multiples of 1, 2 or 5 times a power of ten. */
function findTicks({ range, width, content }: ChartScene): { positions: number[]; step: number } {
  const least = Math.max(((range.to - range.from) * LEAST_TICK_GAP_PX) / width, content.leastStep);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].find((factor) => factor * power >= least)! * power;
  const first = Math.ceil(range.from / step);
  const length = Math.floor(range.to / step) - first + 1;
  return { positions: Array.from({ length }, (_, index) => (first + index) * step), step };
}

function paintHeading(
  { context, inks, left, width }: ChartScene,
  strip: Strip & { kind: "heading" },
  top: number,
): void {
  const middle = top + HEADING_PX / 2;
  context.fillStyle = inks.line;
  context.fillRect(0, top - 1, left + width, HEADING_PX + 1);
  context.fillStyle = inks.raised;
  context.fillRect(0, top, left + width, HEADING_PX - 1);
  context.fillStyle = inks.muted;
  context.beginPath();
  const corners = strip.folded
    ? [
        [2, -4],
        [7, 0],
        [2, 4],
      ]
    : [
        [0, -3],
        [8, -3],
        [4, 2],
      ];
  for (const [x, y] of corners) context.lineTo(MARGIN_PX + x, middle + y);
  context.fill();
  context.font = `600 12px ${inks.font}`;
  context.fillStyle = inks.text;
  const title = strip.track.title!;
  context.fillText(title, MARGIN_PX + 16, middle);
  const remarkLeft = MARGIN_PX + 28 + context.measureText(title).width;
  context.font = `11px ${inks.font}`;
  context.fillStyle = inks.muted;
  context.fillText(strip.track.remark ?? "", remarkLeft, middle);
}

function paintOutline(scene: ChartScene, box: Chosen | null, lineWidth: number): void {
  const strip = scene.strips.find((each) => each.kind === "band" && each.band === box?.band && box.row < each.rowCount);
  if (!box || !strip || box.to < scene.range.from || box.from > scene.range.to) return;
  const left = Math.max(scene.left, Math.round(xOf(scene, box.from)));
  const right = Math.min(scene.left + scene.width, Math.round(xOf(scene, box.to)) - 1);
  const top = AXIS_PX + strip.top - scene.scrollTop + box.row * ROW_PX;
  const inset = lineWidth / 2;
  Object.assign(scene.context, { lineWidth, strokeStyle: scene.inks.text });
  scene.context.strokeRect(left + inset, top + inset, Math.max(2, right - left - lineWidth), ROW_PX - 1 - lineWidth);
}

export function paintChart(scene: ChartScene): void {
  const { context, inks, height, scrollTop } = scene;
  const fullWidth = scene.left + scene.width;
  const ticks = findTicks(scene);
  context.fillStyle = inks.background;
  context.fillRect(0, 0, fullWidth, height);
  context.fillStyle = inks.line;
  for (const position of ticks.positions) context.fillRect(Math.round(xOf(scene, position)), 0, 1, height);
  context.textBaseline = "middle";
  context.font = `11px ${inks.font}`;

  const pinned = pinnedHeading(scene.strips, scrollTop);
  const rows: VisibleRow[] = [];
  for (const strip of scene.strips) {
    const top = AXIS_PX + strip.top - scrollTop;
    if (top > height || top + strip.height < AXIS_PX) continue;
    if (strip.kind === "heading") {
      paintHeading(scene, strip, top);
    } else if (strip.kind === "more") {
      context.fillStyle = inks.accent;
      const text = strip.hiddenRows > 0 ? `Show ${countOf(strip.hiddenRows, "more row")}` : "Show fewer rows";
      context.fillText(text, scene.left + 5, top + ROW_PX / 2);
    } else {
      context.fillStyle = inks.muted;
      context.fillText(
        strip.band.name,
        MARGIN_PX,
        Math.min(Math.max(top, AXIS_PX + (pinned ? HEADING_PX : 0)), top + strip.height - ROW_PX) + ROW_PX / 2,
      );
      const past = Math.min(strip.rowCount, (height - top) / ROW_PX);
      for (let row = Math.max(0, Math.floor((AXIS_PX - top) / ROW_PX)); row < past; row++) {
        rows.push({ band: strip.band, row, top: top + row * ROW_PX });
      }
    }
  }
  paintRows(scene, rows);
  paintOutline(scene, scene.hovered, 1);
  paintOutline(scene, scene.chosen, 2);
  if (pinned) paintHeading(scene, pinned, AXIS_PX);

  context.fillStyle = inks.background;
  context.fillRect(0, 0, fullWidth, AXIS_PX);
  context.fillStyle = inks.line;
  context.fillRect(0, AXIS_PX - 1, fullWidth, 1);
  for (const position of ticks.positions) {
    const x = Math.round(xOf(scene, position));
    context.fillStyle = inks.line;
    context.fillRect(x, 0, 1, AXIS_PX);
    context.fillStyle = inks.muted;
    context.fillText(scene.content.formatPosition(position, ticks.step), x + 5, AXIS_PX / 2);
  }
}
