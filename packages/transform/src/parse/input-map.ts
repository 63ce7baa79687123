import fs from "node:fs";
import path from "node:path";
import { AnyMap, encodedMappings, type SectionedSourceMapInput, type TraceMap } from "@jridgewell/trace-mapping";
import { messageOf, TickflameError } from "@tickflame/profile";
import { findMapComment, inlineMapOf, type MapComment, mapFileOf } from "@tickflame/profile/map-comment";
import {
  findSources,
  hasBadIndex,
  isRelativeSource,
  type ListedSource,
  listSources,
  type MapPlace,
  type SourceFile,
} from "@tickflame/profile/map-sources";
import { relativePath } from "../selection/file-filter.ts";
import { checkMapSize } from "./limits.ts";
import { HeapError } from "./source-error.ts";

/** A version 3 source map. */
export interface SourceMap {
  version: number;
  file?: string;
  sourceRoot?: string;
  sources: string[];
  sourcesContent?: (string | null)[];
  names: string[];
  mappings: string;
}

/** A map, or its JSON. Its sources are relative to the file's folder. `false` ignores the file's own comment. */
export type InputSourceMap = object | string | false | null | undefined;

/** Its `url` counts from the script, wherever the map is. */
export interface InputSource extends ListedSource {
  /** Undefined if the map names none. */
  file: SourceFile | undefined;
  /** What version 0.1.0 took it for, and so what the candidate lists of that version call it. Absolute. */
  formerPath: string;
}

export interface InputMap {
  /** Its segments index `sources`, or lie past their end if the map is broken. */
  trace: TraceMap;
  sources: InputSource[];
  /** Such a map names no function. Stack traces still go through it, as they do without probes. */
  isBroken: boolean;
}

function readText(file: string): string | undefined {
  try {
    return fs.statSync(file).isFile() ? new TextDecoder().decode(fs.readFileSync(file)) : undefined;
  } catch {
    return undefined;
  }
}

function formerPathOf(url: string, file: SourceFile | undefined, { folder, root }: MapPlace): string {
  if (url.startsWith("file:") && file) return file.path;
  const fromRoot = /^[a-z][\w+.-]+:\/\/[^/]*\/(.*)$/.exec(url)?.[1];
  return fromRoot === undefined ? path.resolve(folder, url) : path.resolve(root, fromRoot);
}

function load(input: object | string, place: MapPlace): InputMap {
  const raw = typeof input === "string" ? JSON.parse(input) : input;
  const { sources, numbered } = listSources(raw);
  const files = findSources(sources, place);
  const toMap = encodeURI(relativePath(path.dirname(place.script), place.folder));
  return {
    // Sections are joined in order, so the indexes stay.
    trace: new AnyMap({ names: [], ...numbered } as SectionedSourceMapInput),
    sources: sources.map(({ url, content }, index) => ({
      url: toMap && isRelativeSource(url) ? `${toMap}/${url}` : url,
      content,
      file: files[index],
      formerPath: formerPathOf(url, files[index], place),
    })),
    isBroken: hasBadIndex(raw),
  };
}

function loadFromComment(comment: MapComment, place: MapPlace): InputMap | undefined {
  const file = mapFileOf(comment, place.script);
  checkMapSize(file ? fs.statSync(file).size : comment.url.length, relativePath(place.root, place.script));
  const json = file ? readText(file) : inlineMapOf(comment);
  return json === undefined ? undefined : load(json, file ? { ...place, folder: path.dirname(file) } : place);
}

/** The map that was given, or else the one that the file names. */
export function readInputMap(
  code: string,
  filename: string,
  root: string,
  given: InputSourceMap,
): InputMap | undefined {
  if (given === false) return undefined;
  const place = { script: filename, folder: path.dirname(filename), root, readText };
  let map: InputMap | undefined;
  if (given) {
    try {
      map = load(given, place);
    } catch (error) {
      throw new TickflameError(`The input source map of ${filename} is not a version 3 map: ${messageOf(error)}`);
    }
  } else {
    const comment = findMapComment(code);
    try {
      map = comment && loadFromComment(comment, place);
    } catch (error) {
      if (error instanceof HeapError) throw error;
      // Many packages name a map that they don't ship. Such a file is its own original, as it is to Node.
    }
  }
  const mappings: unknown = map && map.sources.length > 0 && encodedMappings(map.trace);
  return typeof mappings === "string" && /[^;]/.test(mappings) ? map : undefined;
}
