import { formatMs, printable, type Stall } from "@tickflame/profile/model";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Named } from "../named.tsx";
import { type Place, placeOf, type Recording } from "../recording.ts";

interface StallStackProps {
  recording: Recording;
  stall: Stall;
  selectedId: number | null;
  onPlace(place: Place): void;
}

export function StallStack({ recording, stall, selectedId, onPlace }: StallStackProps): JSX.Element {
  const list = useRef<HTMLOListElement>(null);
  useLayoutEffect(() => {
    const current = list.current!.querySelector<HTMLElement>("[aria-current=true]");
    list.current!.scrollTop = current ? current.offsetTop - list.current!.clientHeight / 2 : 0;
  }, [stall]);
  return (
    <div class="stack">
      <p>
        The event loop didn't turn for <b>{formatMs(stall.durationMs)}</b>. Its heaviest stack, innermost first:
      </p>
      <ol ref={list} aria-label="The stall's stack">
        {stall.stack.map((id, index) => {
          const place = placeOf(recording.code[id]);
          return (
            <li key={index}>
              <button aria-current={id === selectedId} onClick={() => onPlace({ ...place, stall })}>
                <Named recording={recording} name={recording.code[id].name} place={place} />
                <span class="badge package">{printable(recording.packages[id])}</span>
              </button>
            </li>
          );
        })}
      </ol>
    </div>
  );
}
