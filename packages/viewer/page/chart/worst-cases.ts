// Where on the timeline the worst case of a table's row is.
import { type CopyTotal, type Stall, waitKey, type WaitSite } from "@tickflame/profile/model";
import { largestCopy } from "../copies.ts";
import { COPY, STALL, WAIT } from "../palette.ts";
import type { Recording } from "../recording.ts";
import { rowOfBox } from "./boxes.ts";
import { type Band, type BoxAt, type ChartContent, findBox } from "./content.ts";
import { stallsOf } from "./timeline.ts";

export interface SlowestCall {
  band: Band;
  box: number;
  lengthUs: number;
  isOpenEnded: boolean;
}

function findItem({ tracks }: ChartContent, thread: number, colour: number, item: number): BoxAt | undefined {
  return findBox(
    tracks[thread].bands.find((band) => band.colour === colour)!,
    String(item),
  );
}

export function findStall(content: ChartContent, recording: Recording, stall: Stall): BoxAt {
  return findItem(content, stall.thread, STALL, stallsOf(recording, stall.thread).indexOf(stall))!;
}

export function findCopy(content: ChartContent, recording: Recording, total: CopyTotal): BoxAt | undefined {
  const largest = largestCopy(recording, total);
  return largest && findItem(content, largest.thread, COPY, largest.index);
}

/** The longest that ended, which is the table's Max, or else the longest that hadn't. */
export function findWait(content: ChartContent, { threads }: Recording, site: WaitSite): BoxAt | undefined {
  const [longest] = threads
    .flatMap(({ longestWaits }, thread) => longestWaits.map((wait, index) => ({ ...wait, thread, index })))
    .filter((wait) => wait.functionId === site.functionId && waitKey(wait) === waitKey(site))
    .sort((a, b) => Number(a.pending) - Number(b.pending) || b.endUs - b.startUs - (a.endUs - a.startUs));
  return longest && findItem(content, longest.thread, WAIT, longest.index);
}

/**
 * By frame id: the call that took longest from start to end. That is a span for an async call, and its longest stretch
 * only if the trace has no span that long.
 */
export function listSlowestCalls(
  { tracks }: ChartContent,
  mustHaveEnded: boolean = false,
): (SlowestCall | undefined)[] {
  const slowest: SlowestCall[] = [];
  for (const band of tracks.flatMap((track) => track.bands)) {
    const { functionId, start, end, item } = band.boxes;
    for (let box = 0; box < functionId.length; box++) {
      const lengthUs = end[box] - start[box];
      if (functionId[box] < 0 || lengthUs <= (slowest[functionId[box]]?.lengthUs ?? -1)) continue;
      const isOpenEnded = band.isOpenEnded!(item[box]);
      if (!isOpenEnded || !mustHaveEnded) slowest[functionId[box]] = { band, box, lengthUs, isOpenEnded };
    }
  }
  return slowest;
}

export function findSlowestCall(content: ChartContent, id: number, mustHaveEnded: boolean = false): BoxAt | undefined {
  const call = listSlowestCalls(content, mustHaveEnded)[id];
  return call && { band: call.band, box: call.box, row: rowOfBox(call.band.boxes, call.box) };
}
