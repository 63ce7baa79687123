// Start-up: gives samples to the file whose top-level code ran, or that was being loaded.
import type { LoadMark } from "../journal/loads.ts";
import { OWN_SCRIPT } from "../journal/samples.ts";
import type { ModuleTime } from "../model/whole-run.ts";
import { describeNodes, type LoadingNode } from "./loading-nodes.ts";
import type { RawSamples } from "./raw-samples.ts";
import type { ThreadStacks } from "./thread-stacks.ts";

export interface LoadingThread {
  raw: RawSamples;
  stacks: ThreadStacks;
  marks: LoadMark[];
}

interface Tally {
  file: string;
  importer: Tally | undefined;
  /** `marked` if the loader saw it load, and `sampled` if only its top-level code was seen. */
  seen: "resolved" | "sampled" | "marked";
  topUs: number;
  loadingUs: number;
  /** Of what it loaded, the time that no file can be named for. */
  importsUs: number;
}

/** ES modules that load together. Node reads, compiles and links them in an order that no hook sees. */
interface Batch {
  sizes: Map<Tally, number>;
  /** Those that were the first to import one of Node's own modules. */
  builtinImporters: Set<Tally>;
  us: { translate: number; import: number; builtin: number };
}

const SCRIPT_FILE = /\.[cm]?[jt]sx?$/;
const NO_SCRIPT = /\.(?:json|node)$/;
const isFile = (name: string): boolean => name !== "" && !/^(?:node|data):/.test(name) && !name.startsWith(OWN_SCRIPT);

class ThreadModules {
  readonly tallies = new Map<string, Tally>();
  readonly #batches: Batch[] = [];
  #batch: Batch | undefined;
  /** Whether the program has run since the batch last grew. */
  #isBatchOver = false;
  /** The files that `require` has found and not yet run, innermost last. A compiler's hook may require more. */
  #required: Tally[] = [];
  /** The file that the ES module loader is looking for or reading. */
  #imported: Tally | undefined;
  /** Those that `require` looked for. Any other that it compiles was imported. */
  readonly #everRequired = new Set<Tally>();
  #last: LoadMark | undefined;

  #tallyOf(file: string): Tally {
    let tally = this.tallies.get(file);
    if (!tally) {
      tally = { file, importer: undefined, seen: "resolved", topUs: 0, loadingUs: 0, importsUs: 0 };
      this.tallies.set(file, tally);
    }
    return tally;
  }

  #setImporter(tally: Tally, file: string | undefined): void {
    if (!file || !isFile(file)) return;
    const importer = this.#tallyOf(file);
    for (let above: Tally | undefined = importer; above; above = above.importer) if (above === tally) return;
    tally.importer = importer;
  }

  #openBatch(): Batch {
    if (!this.#batch || this.#isBatchOver) {
      this.#batch = { sizes: new Map(), builtinImporters: new Set(), us: { translate: 0, import: 0, builtin: 0 } };
      this.#batches.push(this.#batch);
    }
    this.#isBatchOver = false;
    return this.#batch;
  }

  take(mark: LoadMark): void {
    const [, step, file, importer, size] = (this.#last = mark);
    this.#imported = undefined;
    if (step === "full") [this.#required, this.#batch] = [[], undefined];
    if (step === "import" && file.startsWith("node:") && isFile(importer))
      this.#openBatch().builtinImporters.add(this.#tallyOf(importer));
    if (step === "full" || step === "found" || !isFile(file)) return;
    const tally = this.#tallyOf(file);
    // `require.resolve` may have come first, from another file.
    if (tally.seen !== "marked" && (step === "require" || !tally.importer)) this.#setImporter(tally, importer);
    if (step === "import") {
      this.#openBatch();
      this.#imported = tally;
    } else if (step === "read") {
      this.#openBatch().sizes.set(tally, size);
    } else {
      this.#followRequire(step, tally, size);
    }
    if (step === "read" || step === "compile") tally.seen = "marked";
  }

  #followRequire(step: "require" | "compile" | "done", tally: Tally, size: number): void {
    const at = this.#required.indexOf(tally);
    if (at >= 0) this.#required.length = at;
    // Nothing marks the end of these, and they require nothing.
    if (NO_SCRIPT.test(this.#required.at(-1)?.file ?? "")) this.#required.pop();
    if (step !== "done") this.#required.push(tally);
    if (step === "require") this.#everRequired.add(tally);
    // Node has scanned its text for exports, with the batch.
    if (step === "compile" && !this.#everRequired.has(tally)) this.#batch?.sizes.set(tally, size);
  }

  /** The program's own code is running, and has been since `sinceUs`. */
  noteRunning(sinceUs: number): void {
    if (this.#last && this.#last[0] > sinceUs) return;
    this.#isBatchOver = true;
    this.#required.length = 0;
    this.#imported = undefined;
  }

  add({ top, outerTop, work }: LoadingNode, us: number): void {
    const running = top === undefined ? undefined : this.#tallyOf(top);
    if (running?.seen === "resolved") {
      running.seen = "sampled";
      if (!running.importer) this.#setImporter(running, outerTop);
    }
    if (!work) {
      if (running) running.topUs += us;
      return;
    }
    const isRequired = work === "require" || (work !== "builtin" && this.#last?.[1] === "compile");
    const required = isRequired ? this.#required.at(-1) : undefined;
    // Under its own top-level code, a file is loading something else.
    const loading = this.#imported ?? (required === running ? undefined : required);
    if (loading) loading.loadingUs += us;
    else if (work !== "require" && this.#batch && !(running && (work === "builtin" || this.#isBatchOver)))
      this.#batch.us[work] += us;
    else if (running?.seen === "marked" || (running && work === "builtin")) running.topUs += us;
    else if (running) running.importsUs += us;
  }

  finish(): void {
    for (const { sizes, builtinImporters, us } of this.#batches) {
      const files = [...sizes.keys()];
      const sum = files.reduce((total, tally) => total + sizes.get(tally)! + 1, 0);
      for (const tally of files)
        tally.loadingUs += (us.translate * (sizes.get(tally)! + 1)) / sum + us.import / files.length;
      const importers = builtinImporters.size > 0 ? [...builtinImporters] : files;
      for (const tally of importers) tally.loadingUs += us.builtin / importers.length;
    }
  }
}

function tallyThread({ raw, stacks, marks }: LoadingThread): Tally[] {
  const ordered = marks.toSorted((a, b) => a[0] - b[0]);
  const marked = new Set(marks.map((mark) => mark[2]));
  const nodes = describeNodes(raw, (script) => marked.has(script) || SCRIPT_FILE.test(script));
  const modules = new ThreadModules();
  let next = 0;
  let before: LoadingNode | undefined;
  /** What a stack without its outer frames is in: the last one that told. */
  let outer: LoadingNode | undefined;
  raw.runs.endUs.forEach((endUs, run) => {
    const part = stacks.part[run];
    const startUs = endUs - stacks.lengthUs[run];
    let node = nodes[raw.runs.node[run]];
    // Where V8 can't walk a stack, it gives the innermost frame alone, or "(program)".
    const isUnwalked = part === "builtinsMs" && raw.parents[raw.runs.node[run]] === 0;
    if (node?.isRootless) node = outer;
    else if (part === "gcMs" || (run > 0 && stacks.stack[run] === stacks.stack[run - 1] && !node?.top && !node?.work))
      node = before;
    if (part === "idleMs" || part === "unknownMs") node = undefined;
    const counted = part === undefined || part === "tickflameMs" ? undefined : node;
    if (part !== "tickflameMs") before = counted;
    if (part !== "tickflameMs" && part !== "gcMs" && !isUnwalked) outer = counted;
    let fromUs = startUs;
    for (; next < ordered.length && ordered[next][0] < endUs; next++) {
      const untilUs = Math.max(ordered[next][0], fromUs);
      if (counted) modules.add(counted, untilUs - fromUs);
      modules.take(ordered[next]);
      fromUs = untilUs;
    }
    if (counted) modules.add(counted, endUs - fromUs);
    if (counted && !counted.work && (counted.top || part === "ownMs" || part === "dependenciesMs"))
      modules.noteRunning(startUs);
  });
  for (const mark of ordered.slice(next)) modules.take(mark);
  modules.finish();
  return [...modules.tallies.values()];
}

/** A file that several threads load is one row, with the sum of their times. The slowest, with its imports, is first. */
export function describeModules(threads: LoadingThread[], packageOf: (file: string) => string): ModuleTime[] {
  const rows = new Map<string, ModuleTime>();
  function rowOf({ file, importer }: Tally): ModuleTime {
    let row = rows.get(file);
    if (!row) {
      row = { file, package: packageOf(file), selfMs: 0, totalMs: 0, loadingMs: null, importer: null };
      rows.set(file, row);
    }
    if (importer?.seen !== "resolved") row.importer ??= importer?.file ?? null;
    return row;
  }
  for (const tally of threads.flatMap(tallyThread)) {
    const selfMs = (tally.topUs + tally.loadingUs) / 1000;
    // To look for a file and not load it is the work of whoever looked.
    const owner = tally.seen === "resolved" ? tally.importer : tally;
    if (!owner || owner.seen === "resolved") continue;
    const row = rowOf(owner);
    row.selfMs += selfMs;
    if (tally.seen === "marked") row.loadingMs = (row.loadingMs ?? 0) + tally.loadingUs / 1000;
    for (let above: Tally | undefined = owner; above; above = above.importer) {
      if (above.seen !== "resolved") rowOf(above).totalMs += selfMs + tally.importsUs / 1000;
    }
  }
  return [...rows.values()].sort((a, b) => b.totalMs - a.totalMs);
}
