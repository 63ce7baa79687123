// The place that the source pane shows, as a part of the address.
import { type KeptRequest, labelledName } from "@tickflame/profile/model";
import { type Changes, indexAt, isOn, textAt } from "../address.ts";
import type { Place, Recording } from "../recording.ts";

export const PLACE_NAMES = ["fn", "file", "line", "stall", "own"];

export function addressOfPlace({ allCode, stalls }: Recording, place: Place | undefined): Changes {
  const code = allCode[place?.functionId ?? -1];
  return {
    fn: code?.id,
    file: place?.file !== code?.file && place?.file,
    line: place?.line !== code?.line && place?.line,
    stall: place?.stall && stalls!.indexOf(place.stall),
    own: place?.request !== undefined,
  };
}

function knowsFile(recording: Recording, file: string): boolean {
  const { allCode, sources, waits, modules, allocationSites, firstPass, threads } = recording;
  const lists = [allCode, sources, waits, modules, allocationSites, firstPass?.functions];
  return (
    lists.some((list) => list?.some((each) => each.file === file)) ||
    threads.some(({ copies }) => copies.some(({ site }) => site?.file === file))
  );
}

/** Undefined if the address has none, or one that isn't in this recording. */
export function placeAtAddress(recording: Recording, request: KeptRequest | undefined): Place | undefined {
  const { allCode, stalls, firstPass } = recording;
  const code = allCode[indexAt("fn", allCode.length)];
  const file = knowsFile(recording, textAt("file")) ? textAt("file") : code?.file;
  if (file === undefined) return undefined;
  const line = indexAt("line", 2 ** 31) > 0 ? Number(textAt("line")) : (code?.line ?? null);
  const carried = code ? undefined : firstPass?.functions.find((fn) => fn.file === file && fn.line === line);
  return {
    file,
    line,
    functionId: code?.id ?? null,
    name: carried && labelledName(carried),
    stall: stalls?.[indexAt("stall", stalls.length)],
    request: isOn("own") ? request : undefined,
  };
}
