import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { beginStep } from "../address.ts";
import type { Code } from "../code.ts";
import type { Inks } from "../palette.ts";
import { formatPlace, type Place } from "../recording.ts";
import { useSize } from "../use-size.ts";
import type { ChartState, Direction } from "./chart-state.ts";
import { choose, type Chosen, type Description } from "./content.ts";
import { AXIS_PX } from "./layout.ts";
import { paintChart, prepareCanvas } from "./paint-chart.ts";

export interface ChartProps {
  name: string;
  state: ChartState;
  inks: Inks;
  colours: Uint8Array;
  code: Code[];
  matches: Uint8Array | null;
  selectedId: number | null;
  onPlace(place: Place): void;
}

const DRAG_FROM_PX = 4;
const WHEEL_PX_PER_DOUBLING = 240;
/** A trackpad's pinch arrives as a wheel with Ctrl held, in far smaller steps. */
const PINCH_PX_PER_DOUBLING = 70;
const WHEEL_LINE_PX = 32;
const ARROWS: Record<string, Direction> = { ArrowLeft: "left", ArrowRight: "right", ArrowUp: "up", ArrowDown: "down" };

export function Facts({ title, place, facts, remark }: Description): JSX.Element {
  return (
    <>
      <strong>{title}</strong> {place && <span class="place">{formatPlace(place)}</span>}
      <dl>
        {facts.map(([name, value]) => (
          <div key={name}>
            {" "}
            <dt>{name}</dt> <dd>{value}</dd>
          </div>
        ))}
      </dl>{" "}
      {remark && <em>{remark}</em>}
    </>
  );
}

function Tooltip({ box, x, y }: { box: Chosen; x: number; y: number }): JSX.Element {
  const side = x > innerWidth / 2 ? { right: `${innerWidth - x + 12}px` } : { left: `${x + 12}px` };
  const level =
    y > innerHeight - (box.stack ? 340 : 200) ? { bottom: `${innerHeight - y + 12}px` } : { top: `${y + 16}px` };
  return (
    <div class="tooltip" role="tooltip" style={{ ...side, ...level }}>
      <Facts {...box} />
      {box.stack?.[0] && <em>Its heaviest stack, innermost first:</em>}
      {box.stack && (
        <ol>
          {box.stack.map((line, index) => (
            <li key={index}>{line}</li>
          ))}
        </ol>
      )}
    </div>
  );
}

/** Back undoes it. */
export function frameChosen(state: ChartState | undefined): void {
  if (!state?.chosen) return;
  beginStep();
  state.frame(state.chosen);
}

function turnWheel(state: ChartState, event: WheelEvent): void {
  event.preventDefault();
  const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE_PX;
  const [x, y] = [event.deltaX * unit, event.deltaY * unit];
  const pinching = event.ctrlKey && Math.abs(y) < 50;
  if (event.shiftKey || event.offsetX < state.left) state.pan(0, x + y);
  else if (Math.abs(x) > Math.abs(y)) state.pan(x);
  else
    state.zoom(2 ** (-y / (pinching ? PINCH_PX_PER_DOUBLING : WHEEL_PX_PER_DOUBLING)), state.positionAt(event.offsetX));
}

/** The canvas is as large as the view and sticks to it, while an empty element gives the scroll bar its length. */
export function Chart(props: ChartProps): JSX.Element {
  const { name, state, inks, colours, code, matches, selectedId, onPlace } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const drag = useRef<{ x: number; y: number; moved: boolean } | null>(null);
  /** Where the scroller was last put. Its scroll event comes late, and mustn't undo a drag that has moved on. */
  const knownScrollTop = useRef(0);
  const [hover, setHover] = useState<{ box: Chosen; x: number; y: number } | null>(null);
  const { width, height } = useSize(scroller);

  useLayoutEffect(() => {
    if (width <= state.left || height === 0) return;
    state.resize(width - state.left, height);
    canvas.current!.parentElement!.style.height = `${Math.max(height, state.contentHeight + AXIS_PX)}px`;
    if (Math.abs(scroller.current!.scrollTop - state.scrollTop) >= 1) scroller.current!.scrollTop = state.scrollTop;
    knownScrollTop.current = scroller.current!.scrollTop;
    const { content, strips, range, left, chosen } = state;
    const context = prepareCanvas(canvas.current!, width, height);
    const view = { range, left, width: state.width, height, scrollTop: Math.round(state.scrollTop) };
    const marked = { code, matches, selectedId, chosen, hovered: hover?.box ?? null };
    paintChart({ context, inks, colours, content, strips, pixelRatio: devicePixelRatio, ...view, ...marked });
    canvas.current!.dataset.drawn = "";
  });

  function movePointer(event: PointerEvent): void {
    const { clientX: x, clientY: y, offsetX, offsetY } = event;
    const held = drag.current;
    if (held && (held.moved || Math.hypot(x - held.x, y - held.y) > DRAG_FROM_PX)) {
      drag.current = { x, y, moved: true };
      setHover(null);
      return state.pan(held.x - x, held.y - y);
    }
    const at = state.boxAt(offsetX, offsetY);
    const kind = state.stripAt(offsetY)?.kind;
    canvas.current!.style.cursor = at || kind === "heading" || kind === "more" ? "pointer" : "";
    setHover(at ? { box: choose(at), x, y } : null);
  }

  function showChosen(): void {
    if (state.chosen?.place) onPlace(state.chosen.place);
  }

  function releasePointer({ offsetX, offsetY }: PointerEvent): void {
    const clicked = drag.current?.moved === false;
    drag.current = null;
    if (!clicked) return;
    const strip = state.stripAt(offsetY);
    if (strip?.kind === "heading") return state.toggle(strip.track);
    if (strip?.kind === "more") return state.toggle(strip.band);
    state.select(state.boxAt(offsetX, offsetY));
    showChosen();
  }

  function pressKey(event: KeyboardEvent): void {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Enter") frameChosen(state);
    if (!Object.hasOwn(ARROWS, event.key)) return;
    event.preventDefault();
    state.step(ARROWS[event.key]);
    showChosen();
  }

  return (
    <div
      class="chart"
      ref={scroller}
      tabIndex={0}
      role="application"
      aria-label={`${name}. The arrow keys choose a box, and Enter zooms to it.`}
      onKeyDown={pressKey}
      onScroll={({ currentTarget: { scrollTop } }) => {
        if (scrollTop !== knownScrollTop.current) state.pan(0, scrollTop - state.scrollTop);
      }}
    >
      <div>
        <canvas
          ref={canvas}
          onPointerDown={(event) => {
            if (event.button !== 0) return;
            event.currentTarget.setPointerCapture(event.pointerId);
            drag.current = { x: event.clientX, y: event.clientY, moved: false };
          }}
          onPointerMove={movePointer}
          onPointerUp={releasePointer}
          onPointerCancel={() => (drag.current = null)}
          onPointerLeave={() => setHover(null)}
          onDblClick={() => frameChosen(state)}
          onWheel={(event) => {
            setHover(null);
            turnWheel(state, event);
          }}
        />
      </div>
      {hover && <Tooltip {...hover} />}
    </div>
  );
}
