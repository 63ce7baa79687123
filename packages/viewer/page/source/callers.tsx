// Who made an async function's calls. The flame graph goes by running time, of which 2,000 queries may have next to none.
import { formatCount, type FunctionProfile, TIME_CUT_NAME } from "@tickflame/profile/model";
import { Fragment, type JSX } from "preact";
import { useMemo } from "preact/hooks";
import { nameOf } from "../code.ts";
import { formatPlace, type Place, placeOf, type Recording } from "../recording.ts";

interface Chain {
  /** Function ids, innermost first. -1 stands for callers that weren't kept. */
  callers: number[];
  /** True if it has more callers than those. */
  cut: boolean;
  calls: number;
}

interface CallersProps {
  recording: Recording;
  fn: FunctionProfile;
  onPlace(place: Place): void;
}

const MOST_CALLERS = 8;
const MOST_CHAINS = 50;

/** The most calls first. Sampled code is left out, since the counts are exact only among the functions with probes. */
function listChains({ threads, functions }: Recording, fn: FunctionProfile): Chain[] {
  const chains = new Map<string, Chain>();
  for (const { asyncPaths } of threads) {
    asyncPaths?.calls!.forEach((calls, node) => {
      const { parent, functionId } = asyncPaths;
      if (calls === 0 || functionId[node] !== fn.id) return;
      const callers: number[] = [];
      for (let at = parent[node]; at > 0 && callers.length <= MOST_CALLERS; at = parent[at]) {
        if (functionId[at] < functions.length) callers.push(functionId[at]);
      }
      const cut = callers.splice(MOST_CALLERS).length > 0;
      const key = `${callers} ${cut}`;
      chains.set(key, { callers, cut, calls: calls + (chains.get(key)?.calls ?? 0) });
    });
  }
  return [...chains.values()].sort((a, b) => b.calls - a.calls).slice(0, MOST_CHAINS);
}

export function Callers({ recording, fn, onPlace }: CallersProps): JSX.Element | null {
  const chains = useMemo(() => listChains(recording, fn), [recording, fn]);
  if (chains.every(({ callers }) => callers.length === 0)) return null;
  const otherCalls = chains.reduce((left, { calls }) => left - calls, fn.calls);
  function renderCaller(id: number, index: number): JSX.Element {
    const caller: FunctionProfile | undefined = recording.functions[id];
    return (
      <Fragment key={index}>
        {index > 0 ? " ← " : " from "}
        {caller ? (
          <button title={formatPlace(caller)} onClick={() => onPlace(placeOf(caller))}>
            {nameOf(caller)}
          </button>
        ) : (
          TIME_CUT_NAME
        )}
      </Fragment>
    );
  }
  return (
    <ol key={fn.id} class="callers" aria-label="Its calls by their callers, across awaits">
      {chains.map(({ callers, cut, calls }, index) => (
        <li key={index}>
          <b>{formatCount(calls)} ×</b>
          {callers.length > 0 ? callers.map(renderCaller) : " with no known caller"}
          {cut && " ← …"}
        </li>
      ))}
      {otherCalls > 0 && (
        <li>
          <b>{formatCount(otherCalls)} ×</b> from elsewhere
        </li>
      )}
    </ol>
  );
}
