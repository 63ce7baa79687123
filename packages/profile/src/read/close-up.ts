// Measuring a copy can take longer than the copy, and is no part of the calls around it. So within each outermost slice,
// all that came after a measurement is moved back by its length. The time shows as a gap after that slice.
import type { Timeline } from "../model/profile.ts";

/** One measurement, as far as it is inside an outermost slice. */
interface Cut {
  startUs: number;
  endUs: number;
  /** Where it goes. It is worked out as any other time is, so that rounding can't change the order of two. */
  movedUs: number;
  outerEndUs: number;
}

function findCuts({ slices, copies }: Timeline): Cut[] {
  const cuts: Cut[] = [];
  for (let row = 0, next = 0; row < slices.length; row++) {
    if (slices.depth[row] > 0) continue;
    const [outerStartUs, outerEndUs] = [slices.startUs[row], slices.endUs[row]];
    for (let movedUs = outerStartUs, reachedUs = outerStartUs; next < copies.length; next++) {
      const startUs = Math.max(copies[next].startUs - copies[next].measuringUs, reachedUs);
      const endUs = Math.min(copies[next].startUs, outerEndUs);
      if (startUs >= outerEndUs) break;
      if (endUs <= startUs) continue;
      movedUs = reachedUs === outerStartUs ? startUs : movedUs + (startUs - reachedUs);
      cuts.push({ startUs, endUs, movedUs, outerEndUs });
      reachedUs = endUs;
    }
  }
  return cuts;
}

/** Changes the timeline. */
export function closeUpMeasuring(timeline: Timeline): Timeline {
  const cuts = timeline.copies.length > 0 ? findCuts(timeline) : [];
  if (cuts.length === 0) return timeline;

  /** `isEnd` puts a time at the very end of an outermost slice in that slice, and not in the next. */
  function moved(us: number, isEnd: boolean): number {
    let [low, high] = [0, cuts.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (cuts[middle].startUs < us) low = middle + 1;
      else high = middle;
    }
    const cut = cuts[low - 1];
    if (!cut || us > cut.outerEndUs || (us === cut.outerEndUs && !isEnd)) return us;
    return Math.min(cut.movedUs + Math.max(us - cut.endUs, 0), us);
  }

  const { slices, spans, openCalls, longestWaits, copies, collections, marks } = timeline;
  for (let row = 0, outerEndUs = 0; row < slices.length; row++) {
    if (slices.depth[row] === 0) outerEndUs = slices.endUs[row];
    const isEmptyLast = slices.depth[row] > 0 && slices.startUs[row] === outerEndUs;
    slices.startUs[row] = moved(slices.startUs[row], isEmptyLast);
    slices.endUs[row] = Math.max(moved(slices.endUs[row], true), slices.startUs[row]);
  }
  for (let row = 0; row < spans.length; row++) {
    spans.startUs[row] = moved(spans.startUs[row], false);
    spans.endUs[row] = Math.max(moved(spans.endUs[row], true), spans.startUs[row]);
  }
  for (const call of openCalls) call.startUs = moved(call.startUs, false);
  for (const copy of [...copies, ...longestWaits]) {
    const startUs = moved(copy.startUs, false);
    [copy.startUs, copy.endUs] = [startUs, startUs + (copy.endUs - copy.startUs)];
  }
  for (const each of collections) {
    each.startUs = moved(each.startUs, false);
    each.endUs = Math.max(moved(each.endUs, true), each.startUs);
  }
  for (const mark of marks) mark.timeUs = moved(mark.timeUs, false);
  return timeline;
}
