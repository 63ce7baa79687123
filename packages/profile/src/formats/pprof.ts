// pprof's protocol buffer, before compression. Messages that follow one another read as one, with their repeated
// fields joined, so samples are encoded a batch at a time.
import { emptyTableToken, Profile as Message, StringTable } from "pprof-format";
import type { FunctionInput, LocationInput, SampleInput } from "pprof-format";
import { formatFunctionKey, labelledName } from "../model/function-key.ts";
import { type Frame, STACK_CUT_NAME, timePaths, TOP_LEVEL_NAME, wholeWeights } from "../model/path-table.ts";
import type { Profile } from "../model/profile.ts";
import { stackReader } from "./pprof-stacks.ts";
import { markSampled } from "./sampled-names.ts";

const FRAMES_PER_BATCH = 100_000;

type Measure = "calls" | "time" | "alloc_objects";

interface Sample {
  measure: Measure;
  value: number;
  /** Innermost first. */
  locationIds: number[];
  label?: [key: "class" | "package", value: string];
}

type Named = Pick<Frame, "name" | "file" | "line"> & { label?: string | null };

function* samplesOf(profile: Profile, symbols: Symbols): Generator<Sample> {
  const paths = timePaths({ ...profile, sampled: markSampled(profile) });
  const known = new Int32Array(paths.frames.length);
  const named = (frame: number): Named => profile.functions[frame] ?? paths.frames[frame];
  const locate = (frame: number): number => (known[frame] ||= symbols.locationId(named(frame)));
  // Calls are counted per function, not per path.
  for (const { id, calls } of profile.functions) yield { measure: "calls", value: calls, locationIds: [locate(id)] };

  const stackOf = stackReader(paths, (frames) =>
    frames.length === 1 ? locate(frames[0]) : symbols.joinLocations(frames.map(locate)),
  );
  const weightsNs = wholeWeights(paths, 0.001);
  for (let node = 1; node < paths.length; node++) {
    if (weightsNs[node] === 0) continue;
    const { package: packageName } = paths.frames[paths.frame[node]];
    const label: Sample["label"] = packageName === undefined ? undefined : ["package", packageName];
    yield { measure: "time", value: weightsNs[node], locationIds: stackOf(node), label };
  }

  for (const { name: className, stacks } of profile.allocations) {
    for (const { count, frames, cut, site } of stacks) {
      const allocator = profile.functions[frames[0]] ?? { name: TOP_LEVEL_NAME, file: site.file, line: null };
      const locationIds = [symbols.locationId(allocator, site.line), ...frames.slice(1).map(locate)];
      if (cut) locationIds.push(symbols.locationId({ name: STACK_CUT_NAME, file: null, line: null }));
      yield { measure: "alloc_objects", value: count, locationIds, label: ["class", className] };
    }
  }
}

/** Numbers the functions and locations, from 1, as samples mention them. */
class Symbols {
  readonly functions: FunctionInput[] = [];
  readonly locations: LocationInput[] = [];
  private readonly strings: StringTable;
  private readonly functionIds = new Map<string, number>();
  private readonly locationIds = new Map<string, number>();

  constructor(strings: StringTable) {
    this.strings = strings;
  }

  locationId(frame: Named, atLine: number = frame.line ?? 0): number {
    const line = { functionId: this.functionId(frame), line: atLine };
    const key = `${line.functionId}:${atLine}`;
    if (!this.locationIds.has(key)) {
      const id = this.locations.length + 1;
      this.locations.push({ id, mappingId: 1, line: [line] });
      this.locationIds.set(key, id);
    }
    return this.locationIds.get(key)!;
  }

  /** One location with the lines of several, innermost first. */
  joinLocations(ids: number[]): number {
    const key = ids.join();
    if (!this.locationIds.has(key)) {
      const line = ids.flatMap((id) => this.locations[id - 1].line!);
      this.locationIds.set(key, this.locations.push({ id: this.locations.length + 1, mappingId: 1, line }));
    }
    return this.locationIds.get(key)!;
  }

  private functionId({ name, label, file, line }: Named): number {
    // pprof takes a name that equals its system name for C++, and strips whatever is in brackets.
    const key = formatFunctionKey({ file: file ?? "", name });
    if (!this.functionIds.has(key)) {
      const id = this.functions.length + 1;
      const [shown, systemName, filename] = [labelledName({ name, label }), key, file ?? ""].map((text) =>
        this.strings.dedup(text),
      );
      this.functions.push({ id, name: shown, systemName, filename, startLine: line ?? 0 });
      this.functionIds.set(key, id);
    }
    return this.functionIds.get(key)!;
  }
}

export function* pprofMessage(profile: Profile): Generator<Uint8Array> {
  const strings = new StringTable();
  const symbols = new Symbols(strings);
  const measures: Measure[] = ["calls"];
  if (profile.allocations.length > 0) measures.push("alloc_objects");
  if (profile.clock !== null) measures.push("time");

  let batch: SampleInput[] = [];
  let batchFrames = 0;
  for (const { measure, value, locationIds, label } of samplesOf(profile, symbols)) {
    batch.push({
      locationId: locationIds,
      value: measures.map((each) => (each === measure ? value : 0)),
      label: label ? [{ key: strings.dedup(label[0]), str: strings.dedup(label[1]) }] : [],
    });
    batchFrames += locationIds.length;
    if (batchFrames < FRAMES_PER_BATCH) continue;
    yield new Message({ sample: batch, stringTable: new StringTable(emptyTableToken) }).encode();
    batch = [];
    batchFrames = 0;
  }

  const sampleType = measures.map((measure) => ({
    type: strings.dedup(measure),
    unit: strings.dedup(measure === "time" ? "nanoseconds" : "count"),
  }));
  const symbolized = { hasFunctions: true, hasFilenames: true, hasLineNumbers: true };
  yield new Message({
    sampleType,
    defaultSampleType: sampleType.at(-1)!.type,
    periodType: sampleType.at(-1),
    period: 1,
    sample: batch,
    mapping: [{ id: 1, filename: strings.dedup("node"), ...symbolized }],
    location: symbols.locations,
    function: symbols.functions,
    stringTable: strings,
    timeNanos: BigInt(Math.round(profile.startedAtMs)) * 1_000_000n,
    durationNanos: Math.round(profile.durationMs * 1e6),
  }).encode();
}
