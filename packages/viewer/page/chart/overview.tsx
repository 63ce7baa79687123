import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Inks } from "../palette.ts";
import type { Thread } from "../recording.ts";
import { useSize } from "../use-size.ts";
import type { ChartState } from "./chart-state.ts";
import { prepareCanvas } from "./paint-chart.ts";

const BUCKETS = 720;

/** The mean stack depth in each part of the run, summed over threads. */
function measureDepth(threads: Thread[], extentUs: number): Float64Array {
  // Each slice adds a step up at its start and a step down at its end, shared between two buckets.
  const steps = new Float64Array(BUCKETS + 2);
  function addStep(timeUs: number, sign: number): void {
    const position = Math.max(0, Math.min(1, timeUs / extentUs)) * BUCKETS;
    const bucket = position | 0;
    steps[bucket] += sign * (1 - (position - bucket));
    steps[bucket + 1] += sign * (position - bucket);
  }
  for (const { slices } of threads) {
    for (let slice = 0; slice < slices.length; slice++) {
      addStep(slices.startUs[slice], 1);
      addStep(slices.endUs[slice], -1);
    }
  }
  let depth = 0;
  return steps.slice(0, BUCKETS).map((step) => Math.max(0, (depth += step)));
}

/** The whole run at a glance. Dragging across it picks the range in view, and a click moves the view there. */
export function Overview({ threads, state, inks }: { threads: Thread[]; state: ChartState; inks: Inks }): JSX.Element {
  const { extent } = state.content;
  const frame = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const pressedAt = useRef<number | null>(null);
  const { width, height } = useSize(frame);
  const depths = useMemo(() => measureDepth(threads, extent), [threads, extent]);

  useLayoutEffect(() => {
    const context = prepareCanvas(canvas.current!, width, height);
    const deepest = Math.max(...depths) || 1;
    context.clearRect(0, 0, width, height);
    context.beginPath();
    context.moveTo(0, height);
    depths.forEach((depth, bucket) => {
      // The square root keeps shallow stretches visible beside one deep recursion.
      const y = height - Math.sqrt(depth / deepest) * (height - 4);
      for (const edge of [bucket, bucket + 1]) context.lineTo((edge / BUCKETS) * width, y);
    });
    context.lineTo(width, height);
    context.fillStyle = inks.accent;
    context.fill();
  }, [depths, width, height, inks]);

  const positionOf = (event: PointerEvent): number => Math.max(0, Math.min(1, event.offsetX / width)) * extent;
  const isDrag = (event: PointerEvent): boolean =>
    Math.abs(positionOf(event) - pressedAt.current!) > (3 * extent) / width;
  const percent = (position: number): string => `${(100 * position) / extent}%`;
  return (
    <div class="overview" title="Stack depth over the whole run. Drag to zoom to a range.">
      <span>Depth</span>
      <div ref={frame}>
        <canvas
          ref={canvas}
          onPointerDown={(event) => {
            event.currentTarget.setPointerCapture(event.pointerId);
            pressedAt.current = positionOf(event);
          }}
          onPointerMove={(event) => {
            if (pressedAt.current === null || !isDrag(event)) return;
            const ends = [pressedAt.current, positionOf(event)];
            state.show({ from: Math.min(...ends), to: Math.max(...ends) });
          }}
          onPointerUp={(event) => {
            const middle = positionOf(event);
            if (!isDrag(event)) state.show({ from: middle - state.span / 2, to: middle + state.span / 2 });
          }}
          onLostPointerCapture={() => (pressedAt.current = null)}
        />
        {state.span < extent && <i style={{ left: percent(state.range.from), width: percent(state.span) }} />}
      </div>
    </div>
  );
}
