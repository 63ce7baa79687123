import type { LoadStep } from "@tickflame/profile/journal";
import type { RecordingSettings } from "@tickflame/profile/model";
import type { Register1 } from "./probes.ts";

/** What a thread's one runtime offers to every copy of `tickflame/runtime`, of this release or another. */
export interface Runtime {
  register1: Register1;
  untimed1<T>(work: () => T): T;
  pause(): void;
  resume(): void;
  mark(name: string): void;
  flush(): void;
  traceAllocations(constructor: unknown, on: boolean): void;
}

/** How the text that runs differs from a file. */
export interface ScriptNote {
  /** Of the text before any probes went in. If it isn't the file's, something has compiled the file. */
  length: number;
  /** That text came with a map. If not, the one that instrumenting makes leads only as far as the text. */
  hadMap: boolean;
  /** The source map of the text, as in a `sourceMappingURL` comment. It doesn't know of `shifts`. */
  mapUrl?: string | undefined;
  /** JSON. For each insertion, in order: its line, the column after it, and the column that was there before. */
  shifts?: string | undefined;
  /** The loader has put probes in, with their places. */
  isInstrumented?: boolean | undefined;
  /** Node's loader isn't what runs it, so any map that Node has is of another copy. Its own is in a cache. */
  isPastNode?: boolean;
}

/** Where a loader tells the sampler what it is loading. Files are paths or URLs. */
export interface LoadNotes {
  /** The time of the next `require` or `import` step, whose file isn't known yet. */
  begin(): void;
  /** `monotonicUs` is for a step on another thread. */
  note(step: LoadStep, file: string, importer?: string, size?: number, monotonicUs?: number): void;
  /** `poll` then has its chance to note such steps. */
  beforeSaving(poll: () => void): void;
  noteScript(filename: string, note: ScriptNote): void;
  /** For a test runner that keeps the text that it ran, with its map inline. */
  askForText(textOf: (filename: string) => string | undefined): void;
}

export interface NodeRuntime extends Runtime {
  /** Undefined in the runtime of version 0.1.0, as is `interrupt1`. */
  startSampler1?(settings: RecordingSettings, ownFolder: string): void;
  loadNotes1?(): LoadNotes | undefined;
  interrupt1?(): void;
  /** Only in the stand-in for a runtime that could not load. */
  failure1?: string;
  noteLoss1?(loss: { problem: string; advice: string; file?: string }): boolean;
  settle1(): void;
  finish1(): boolean;
  /** Empty until an instrumented file has loaded. */
  readRecording1(): Uint8Array;
}

/** The parts of the Node runtime that the recorder starts, each the text of a CommonJS module. */
export type Sources = Record<"session" | "finisher" | "helper", string>;
