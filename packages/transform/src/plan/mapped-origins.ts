// Through a source map, a function takes the name that it has in the original, so a name is the same whether a host
// sees the source or a compiler's output.
import fs from "node:fs";
import type { Function as FunctionNode, Node } from "@babel/types";
import { decodedMappings, type SourceMapSegment, traceSegment } from "@jridgewell/trace-mapping";
import type { InputMap } from "../parse/input-map.ts";
import { relativePath } from "../selection/file-filter.ts";
import type { Selection } from "../selection/options.ts";
import { isBabelHelper, isStateMachine, replacesItself } from "./babel-helpers.ts";
import { siteNodes } from "./edit.ts";
import { isArgument, onlyForwards } from "./lowered-async.ts";
import { kindOf, type NamedFunction } from "./name-functions.ts";
import { Original } from "./original.ts";
import { isAsync, type Origin, type Origins, ownOrigins, type Position } from "./origins.ts";
import { standInOf } from "./rewritten-origins.ts";
import type { FoundFunction } from "./scan.ts";

/**
 * What compilers add outside any function: an enum's or a namespace's closure, a constructor for fields, an export's
 * getter. Anything else is kept even if it has no original, since the original may have been edited since.
 */
function looksGenerated({ baseName, place: { node } }: FoundFunction): boolean {
  if (baseName.endsWith("(iife)") || (node.type === "ClassMethod" && node.kind === "constructor")) return true;
  return node.params.length === 0 && node.body.type === "Identifier";
}

/** `file` is undefined where the map has no name for the source. */
type Mapped = Omit<Position, "file"> & { source: number; file: string | undefined };

/** What lists may call each source of a map, from the root: its name, and the one that version 0.1.0 gave it. */
export function namesOfSources({ sources }: InputMap, selection: Selection): { file?: string; former?: string }[] {
  return sources.map(({ file, formerPath }) => {
    // Where that name is another file's, it is taken for this one too only in a list, which may have been stored.
    const hadOther = formerPath !== file?.path && (selection.hasLists || !file || !fs.existsSync(formerPath));
    return {
      file: file && relativePath(selection.root, file.path),
      former: hadOther ? relativePath(selection.root, formerPath) : undefined,
    };
  });
}

/** By `line:column` of the compiled code, both from 0: the segments of each place that has more than one. */
function findSharedPlaces(lines: readonly SourceMapSegment[][]): Map<string, SourceMapSegment[]> {
  const places = new Map<string, SourceMapSegment[]>();
  for (const [line, segments] of lines.entries()) {
    for (let at = 1; at < segments.length; at++) {
      if (segments[at][0] !== segments[at - 1][0]) continue;
      const key = `${line}:${segments[at][0]}`;
      if (!places.has(key)) places.set(key, [segments[at - 1]]);
      places.get(key)!.push(segments[at]);
    }
  }
  return places;
}

export function mappedOrigins(map: InputMap, file: string, functions: FoundFunction[], selection: Selection): Origins {
  const names = namesOfSources(map, selection);
  const wanted = names.map((both) => Object.values(both).some((name) => name && selection.mayHaveFunctions(name)));
  const originals: Original[] = [];
  const unmapped = ownOrigins(file);
  const sharedPlaces = findSharedPlaces(decodedMappings(map.trace));
  const hasColumns = decodedMappings(map.trace).some((segments) => segments.length > 1);

  function originalOf(source: number): Original {
    const { file: found, content } = map.sources[source];
    const text = (): string | undefined => (found!.isOnDisk ? fs.readFileSync(found!.path, "utf8") : undefined);
    return (originals[source] ??= new Original(found!.path, content ?? text()));
  }

  function trace(position: { line: number; column: number } | undefined, back: number = 0): Mapped | undefined {
    return mappedOf(position && traceSegment(map.trace, position.line - 1, Math.max(0, position.column - back)));
  }

  function mappedOf(segment: Readonly<SourceMapSegment> | null | undefined): Mapped | undefined {
    if (!segment || segment.length === 1) return undefined;
    return { source: segment[1], file: names[segment[1]]?.file, line: segment[2] + 1, column: segment[3] };
  }

  /** SWC maps the start of a function that it has inlined twice: to the function, and to the call that it replaced. */
  function traceStart(position: { line: number; column: number } | undefined): Mapped | undefined {
    const rivals = position && sharedPlaces.get(`${position.line - 1}:${position.column}`);
    const isHead = (at: Mapped | undefined): boolean => {
      const held = at?.file && wanted[at.source] ? originalOf(at.source).functionAt(at) : undefined;
      return held !== undefined && !held.isBody;
    };
    return rivals?.map(mappedOf).find(isHead) ?? trace(position);
  }

  if (map.isBroken) {
    // A list of version 0.1.0 has each function under the source that the map gave it.
    const formerFileOf = ({ place }: FoundFunction): string | undefined => {
      const { file, former = file } = names[trace(place.node.loc?.start)?.source ?? -1] ?? {};
      return former;
    };
    return {
      ...unmapped,
      ofFunction: (found) => ({ ...unmapped.ofFunction(found)!, formerFile: formerFileOf(found) }),
    };
  }

  /** The generators that are the bodies of async functions, and the reverse. */
  const bodies = new Map<NamedFunction, FoundFunction>();
  const asyncOriginals = new Map<FoundFunction, { holder: NamedFunction; at: Mapped }>();
  for (const found of functions) {
    const { node } = found.place;
    if (!node.generator || node.async || !isArgument(found.place) || node.body.type !== "BlockStatement") continue;
    for (const inner of [...node.body.body, ...siteNodes(found.suspensions)].reverse()) {
      const at = trace(inner.loc?.start);
      const held = at?.file && wanted[at.source] ? originalOf(at.source).functionAt(at) : undefined;
      if (!at || !held?.isBody) continue;
      if (isAsync(held.holder.kind) && originalOf(at.source).claim(held.holder)) {
        bodies.set(held.holder, found);
        asyncOriginals.set(found, { holder: held.holder, at });
      }
      break;
    }
  }

  /** Whether a function only starts the generator that has the body of `holder`. */
  function isShellOf(holder: NamedFunction | undefined, { place: { node } }: FoundFunction): boolean {
    const body = holder && bodies.get(holder)?.place.node;
    return body !== undefined && (node.start! < body.start! || node.start! >= body.end!);
  }

  function inherit(found: FoundFunction, at: Mapped, from: NamedFunction): Origin {
    const { name, line, column, endLine } = from;
    const kind = kindOf(found.place.node);
    const isLowered = isAsync(from.kind) && !isAsync(kind);
    // An empty generator has nothing to tell whose body it is, and its starter would pass for a state machine.
    const skip =
      from.skip === "ignore comment" || (isLowered && from.skip === "empty function") ? from.skip : found.skip;
    const origin = { file: at.file!, name, kind, line, column, endLine, skip, formerFile: names[at.source].former };
    return isLowered ? { ...origin, loweredFrom: from.kind } : origin;
  }

  /** Whether no mapping covers a function's start, and none is at its closing brace. */
  function isUnmapped(probes: Node[], { loc, body }: FunctionNode): boolean {
    if (!hasColumns || !loc || body.type !== "BlockStatement" || probes.some((probe) => trace(probe.loc?.start)))
      return false;
    return traceSegment(map.trace, loc.end.line - 1, loc.end.column - 1)?.[0] !== loc.end.column - 1;
  }

  /** By line: the columns at which functions end. */
  let endColumns: Map<number, number[]> | undefined;

  /** Whether its head has only a mapping that belongs to an earlier function. A minifier drops what ends a mapping. */
  function inheritsMapping({ loc, body }: FunctionNode): boolean {
    if (!hasColumns || !loc || body.loc?.start.line !== loc.start.line) return false;
    const from = traceSegment(map.trace, loc.start.line - 1, body.loc.start.column)?.[0] ?? Infinity;
    if (from >= loc.start.column) return false;
    if (!endColumns) {
      endColumns = new Map();
      for (const { end } of functions.flatMap(({ place }) => place.node.loc ?? [])) {
        if (!endColumns.get(end.line)?.push(end.column)) endColumns.set(end.line, [end.column]);
      }
    }
    return endColumns.get(loc.start.line)?.some((column) => column > from && column <= loc.start.column) ?? false;
  }

  const asHelper = (found: FoundFunction): Origin => ({ ...unmapped.ofFunction(found)!, skip: "compiler helper" });
  /** Where the latest of Babel's helpers ends. */
  let helperEnd = 0;

  function ofFunction(found: FoundFunction): Origin | undefined {
    // Istanbul's map puts its own function at the head of one of the program's.
    if (found.skip === "compiler helper" || (found.place.node.start ?? Infinity) < helperEnd) return asHelper(found);
    const lowered = asyncOriginals.get(found);
    if (lowered) {
      const formerName = originalOf(lowered.at.source).names.take(found.baseName);
      return { ...inherit(found, lowered.at, lowered.holder), formerName };
    }
    const { node } = found.place;
    const head = "key" in node ? node.key : "id" in node && node.id ? node.id : node;
    const probes = [head, node, ...(node.body.type === "BlockStatement" ? [node.body] : [])];
    // esbuild maps the code that it adds to the very start of the source.
    const isReal = (mapped: Mapped | undefined): mapped is Mapped =>
      mapped !== undefined && (!hasColumns || mapped.line > 1 || mapped.column > 0);
    const starts = probes.map((probe) => traceStart(probe.loc?.start)).filter(isReal);
    const end = [trace(node.loc?.end, 1)].find(isReal);
    // A bundler's wrapper has no mapping of its own, and ends right after code that has.
    const first = starts[0] ?? (found.baseName.endsWith("(iife)") || isUnmapped(probes, node) ? undefined : end);
    if (!first) return { ...unmapped.ofFunction(found)!, skip: found.skip ?? "compiler helper" };
    const { source } = first;
    const formerFile = names[source]?.former;
    if (first.file === undefined) return { ...unmapped.ofFunction(found)!, formerFile };
    if (!wanted[source]) return undefined;

    const original = originalOf(source);
    if (replacesItself(node)) return asHelper(found);
    if (hasColumns && original.functions && isBabelHelper(found, map.trace, (name) => original.hasName(name))) {
      helperEnd = node.end ?? 0;
      return asHelper(found);
    }
    const standIn = standInOf(found);
    const writtenAt = standIn && !original.hasName(standIn.name) ? trace(standIn.loc?.start) : undefined;
    const written = writtenAt?.source === source ? original.functionAt(writtenAt) : undefined;
    if (written && !written.isBody && original.claim(written.holder)) return inherit(found, first, written.holder);
    const heads = isStateMachine(node) ? [] : starts;
    const holders = heads.map((start) => (start.source === source ? original.functionAt(start) : undefined));
    const holder = original.functionAt(first)?.holder;
    for (const at of holders) {
      if (at?.isHead && isShellOf(at.holder, found)) return asHelper(found);
      if (at?.isHead && original.claim(at.holder)) return inherit(found, first, at.holder);
    }
    const onLine = original.unclaimedOn(first.line);
    if (onLine && (!hasColumns || onLine.name === found.baseName) && original.claim(onLine)) {
      return inherit(found, first, onLine);
    }

    // The compiler made this one. Inside a function it may hold that function's work, as a state machine does.
    const isShell = isShellOf(holder, found) || (bodies.size > 0 && onlyForwards(node));
    const isStray = !onLine && original.functions !== undefined && inheritsMapping(node);
    const isHelper = isShell || isStray || (!holder && original.functions !== undefined && looksGenerated(found));
    const skip =
      holder?.skip === "ignore comment" ? holder.skip : (found.skip ?? (isHelper ? "compiler helper" : undefined));
    const endLine = end?.source === source ? Math.max(end.line, first.line) : first.line;
    const { line, column } = first;
    const name = original.names.take(found.baseName);
    return { file: first.file, name, kind: kindOf(node), line, column, endLine, skip, formerFile };
  }

  return {
    ofFunction,
    ofNode(node) {
      const at = trace(node.loc?.start);
      return at?.file === undefined ? unmapped.ofNode(node) : { ...at, file: at.file };
    },
  };
}
