import path from "node:path";
import {
  findRoot,
  givenOutDir,
  isOn,
  type LoadLog,
  type Loss,
  openLoadLog,
  readVariable,
  withoutToJson,
} from "@tickflame/run";
import { resolveSelection } from "@tickflame/transform/selection";
import { optionsFromEnvironment } from "../environment.ts";
import { selectNextSources } from "../next/output.ts";
import { createRewriter, type Rewriter, type Untimed } from "./rewriter.ts";
import { type LoadNotes, scriptNoter } from "./script-notes.ts";
import { createTypeScriptLoader, type TypeScriptLoader } from "./typescript-loader.ts";
import { type RecordingSettings } from "@tickflame/profile";

/** One thread's state. */
export interface Loader {
  instruments: boolean;
  /** Undefined unless it instruments. */
  settings: RecordingSettings | undefined;
  rewriter: Rewriter;
  /** Only where tickflame compiles TypeScript itself. */
  typescript: TypeScriptLoader | undefined;
  usesTsx: boolean;
  /** The files that have been given probes in this thread. */
  instrumented: Set<string>;
  log: LoadLog;
  untimed: Untimed;
  wantsSampler: boolean;
  /** Undefined until the sampler runs. */
  notes?: Pick<LoadNotes, "begin" | "note" | "noteScript">;
  /** Passes on the notes that another thread has made. */
  pollNotes?(): void;
}

/**
 * Told of each source that `require` is about to compile. Returns the ES module that imported it, where no hook has
 * told of that.
 */
export type OnSource = (source: string, filename: string, wasRequired: boolean) => string | undefined;

export interface LoaderHost {
  wantsSourceMaps(): boolean;
  /** Only the first process speaks of the options, or every child would repeat it. */
  isFirst: boolean;
  /** False if the runtime could not load. */
  canRecord?: boolean;
  untimed?: Untimed;
  /** Returns false if the thread has no recording to note it in. */
  noteLoss?(loss: Loss): boolean;
}

/** Reads the environment. Throws a `TickflameError` for a bad option. */
export function createLoader(given: LoaderHost): Loader {
  const { wantsSourceMaps, isFirst, noteLoss, canRecord = true, untimed = (work) => work() } = given;
  const log = openLoadLog(noteLoss);
  const instruments = canRecord && readVariable("instrument") !== "0";
  const host = { missingList: "survey", onNote: isFirst ? log.warn : undefined } as const;
  const options = instruments ? optionsFromEnvironment() : undefined;
  const selection = options && selectNextSources(resolveSelection(options, host), options);
  const root = selection?.root ?? findRoot();
  const outDir = path.resolve(givenOutDir());
  const noteScript = scriptNoter(() => loader.notes);
  const onRewritten: typeof noteScript = (filename, source, result) => {
    if (result.instrumented) loader.instrumented.add(filename);
    noteScript(filename, source, result);
  };
  const rewriter = createRewriter({
    selection,
    root,
    outDir,
    log,
    wantsSourceMaps,
    untimed: (work) => untimed(() => withoutToJson([], work)),
    onRewritten,
  });
  const typescript = isOn("typescript") ? createTypeScriptLoader(rewriter) : undefined;
  const wantsSampler = selection?.settings.mode === "survey" && readVariable("sampler") !== "0";
  const loader: Loader = {
    instruments,
    settings: selection?.settings,
    rewriter,
    typescript,
    usesTsx: false,
    instrumented: new Set(),
    log,
    untimed,
    wantsSampler,
  };
  return loader;
}
