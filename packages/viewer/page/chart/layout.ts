// Where headings and bands go, from top to bottom, in CSS pixels.
import type { Band, Track } from "./content.ts";

export const ROW_PX = 18;
export const AXIS_PX = 22;
export const HEADING_PX = 26;
const GAP_PX = 5;

export type Strip = { top: number; height: number } & (
  | { kind: "heading"; track: Track; folded: boolean }
  | { kind: "band"; band: Band; rowCount: number }
  | { kind: "more"; band: Band; hiddenRows: number }
);

/** `toggled` holds the tracks that the reader folded, and the bands that the reader unfolded. */
export function layOutStrips(tracks: Track[], toggled: Set<Track | Band>): { strips: Strip[]; height: number } {
  const strips: Strip[] = [];
  let top = 0;
  function add(strip: Strip): void {
    strips.push(strip);
    top += strip.height;
  }
  for (const track of tracks) {
    const folded = toggled.has(track);
    if (track.title !== undefined) add({ kind: "heading", track, folded, top, height: HEADING_PX });
    if (folded) continue;
    for (const band of track.bands) {
      const all = band.boxes.rowCount;
      if (all === 0) continue;
      top += GAP_PX;
      // Folding one row away would only put a link in its place.
      const foldable = band.rowLimit !== undefined && all > band.rowLimit + 1;
      const rowCount = foldable && !toggled.has(band) ? band.rowLimit! : all;
      add({ kind: "band", band, rowCount, top, height: rowCount * ROW_PX });
      if (foldable) add({ kind: "more", band, hiddenRows: all - rowCount, top, height: ROW_PX });
    }
    top += GAP_PX;
  }
  return { strips, height: top };
}

/** The heading that stays at the top of the view, while its track is scrolled under it. */
export function pinnedHeading(strips: Strip[], scrollTop: number): (Strip & { kind: "heading" }) | undefined {
  const heading = strips.findLast((strip) => strip.kind === "heading" && strip.top < scrollTop + HEADING_PX);
  return heading?.kind === "heading" && heading.top < scrollTop ? heading : undefined;
}
