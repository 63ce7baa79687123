import { countOf, formatCount } from "@tickflame/profile/model";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { IconButton } from "../controls.tsx";
import type { Place } from "../recording.ts";
import { useShortcuts } from "../shortcuts.ts";
import type { ChartState } from "./chart-state.ts";
import type { Matches } from "./content.ts";

interface MatchStepperProps {
  /** Of a flame graph. */
  state: ChartState;
  /** By frame id. */
  matches: Uint8Array;
  onPlace(place: Place): void;
}

/** Says how much of a flame graph the search matches, and goes from one match to the next. */
export function MatchStepper({ state, matches, onPlace }: MatchStepperProps): JSX.Element {
  const found = useMemo(() => state.content.search!((_, id) => matches[id ?? -1] === 1), [state, matches]);
  const [reached, setReached] = useState<{ found: Matches; index: number }>();
  const index = reached?.found === found ? reached.index : -1;
  function step(by: 1 | -1): void {
    if (found.count === 0) return;
    const next = (Math.max(index, by < 0 ? 0 : -1) + by + found.count) % found.count;
    setReached({ found, index: next });
    state.bringOut(found.boxAt(next));
    if (state.chosen?.place) onPlace(state.chosen.place);
  }
  useShortcuts({ n: () => step(1), p: () => step(-1) });
  return (
    <div class="matches">
      <span aria-live="polite">
        {index >= 0 && `${formatCount(index + 1)} of `}
        {countOf(found.count, "match", "matches")}
        {found.count > 0 && `, ${found.sum}`}
      </span>
      <IconButton icon="back" label="Previous match" shortcut="P" onClick={() => step(-1)} />
      <IconButton icon="chevron" label="Next match" shortcut="N" onClick={() => step(1)} />
    </div>
  );
}
