// What a chart has in view and has chosen, as a part of the address.
import { type Changes, indexAt, textAt } from "../address.ts";
import type { ChartState } from "./chart-state.ts";
import { type Band, findBox, type Track } from "./content.ts";

const RANGE_DIGITS = 6;

/** An address has indexes into this. */
const partsOf = ({ content }: ChartState): (Track | Band)[] =>
  content.tracks.flatMap((track) => [track, ...track.bands]);

/** Without a state, it takes the chart out of the address. */
export function addressOfChart(name: string, state?: ChartState): Changes {
  const parts = state ? partsOf(state) : [];
  const digits = state ? Math.max(0, RANGE_DIGITS - Math.floor(Math.log10(state.span))) : 0;
  return {
    [name]: state && [state.range.from, state.range.to].map((end) => Number(end.toFixed(digits))).join("_"),
    [`${name}.box`]: state?.chosen && `${parts.indexOf(state.chosen.band)}_${state.chosen.key}`,
    [`${name}.y`]: state && (Math.round(state.scrollTop) || null),
    [`${name}.fold`]: state && [...state.toggled].map((part) => parts.indexOf(part)).join("_"),
  };
}

export function readChartAddress(name: string, state: ChartState): void {
  const parts = partsOf(state);
  state.reset();
  const [from, to] = textAt(name).split("_").map(Number);
  if (Number.isFinite(to + from) && to > from) state.show({ from, to });
  for (const index of textAt(`${name}.fold`).match(/\d+/g) ?? [])
    if (index in parts) state.toggled.add(parts[Number(index)]);
  state.scrollTop = Math.max(0, indexAt(`${name}.y`, 1e7));
  const [, index, key] = /^(\d+)_(.+)$/.exec(textAt(`${name}.box`)) ?? [];
  const band = parts[Number(index)];
  const at = band && "boxes" in band ? findBox(band, key) : undefined;
  if (at) state.restore(at);
}
