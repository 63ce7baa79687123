// Fills the cache. Only the command does, as it ends, so that no profiled program ever writes there or waits for it.
import fs from "node:fs";
import path from "node:path";
import v8 from "node:v8";
import vm from "node:vm";
import { VARIABLE_PREFIX } from "../environment.ts";
import { replaceFile } from "../files.ts";
import { asScript, cacheFolder, encodeEntry, entryFile, isCacheOff, type OwnCode, readBundle } from "./entries.ts";
import { COMMAND_BUNDLES, LOADER_BUNDLE, preparedFrom, runBundle } from "./load.ts";

export { cacheFolder };

/**
 * Without source positions, V8's sampler would parse every function again as it starts. V8's own cache would hand back
 * what this process has compiled lazily.
 */
const LAZY_FLAGS = ["lazy", "enable-lazy-source-positions", "compilation-cache"];
/** Bytecode fits only the flags of V8's that it was made under. These are the ones that users keep in `NODE_OPTIONS`. */
const COMMON_FLAGS = /--(?:max[-_]\w+[-_]space[-_]size|stack[-_]trace[-_]limit)=\d+|--expose[-_]gc/g;
const REHEARSAL_PATIENCE_MS = 10_000;

type Compiled = [filename: string, script: vm.Script];

const compile = (code: OwnCode): vm.Script => new vm.Script(asScript(code), { filename: code.filename });

/** The bytecode is stamped with the flags when it is taken out, so they are put back before that. */
function compileWhole(code: OwnCode): vm.Script {
  for (const flag of LAZY_FLAGS) v8.setFlagsFromString(`--no-${flag}`);
  try {
    return compile(code);
  } finally {
    for (const flag of LAZY_FLAGS) v8.setFlagsFromString(`--${flag}`);
  }
}

function store(dist: string, bundle: OwnCode, compiled: Compiled[]): void {
  const codes = compiled.map(([filename, script]): [string, Uint8Array] => [filename, script.createCachedData()]);
  fs.mkdirSync(cacheFolder(dist), { recursive: true });
  replaceFile(entryFile(dist, bundle), (write) => write(encodeEntry(bundle, codes)));
}

/**
 * Starts the loader in this process. Returns a function that stores the bytecode of what has run by then, and no more:
 * a program pays for each cached function as it is read, and again as the sampler lists it.
 *
 * @param wholePart The file name of a part that is compiled whole all the same.
 */
export function rehearseLoader(standIn: string, wholePart: string): () => void {
  const bundles = new Map<OwnCode, Compiled[]>();
  runBundle(standIn, LOADER_BUNDLE, (bundle) => {
    const compiled: Compiled[] = [];
    bundles.set(bundle, compiled);
    return (code) => {
      const script = code.filename === wholePart ? compileWhole(code) : compile(code);
      compiled.push([code.filename, script]);
      return preparedFrom(script);
    };
  });
  return () => bundles.forEach((compiled, bundle) => store(path.dirname(standIn), bundle, compiled));
}

/** Returns false if the user stopped it, so that the next command tries again. None of the user's preloads or options reach it. */
function runRehearsal(dist: string): boolean {
  const cwd = fs.mkdtempSync(path.join(cacheFolder(dist), "rehearsal-"));
  try {
    const flags = process.env.NODE_OPTIONS?.match(COMMON_FLAGS) ?? [];
    const inherited = Object.entries(process.env).filter(
      ([name]) => !name.startsWith("NODE_") && !name.startsWith(VARIABLE_PREFIX),
    );
    const { signal } = process
      .getBuiltinModule("node:child_process")
      .spawnSync(process.execPath, [...flags, path.join(dist, "rehearsal.cjs")], {
        cwd,
        env: Object.fromEntries(inherited),
        stdio: "ignore",
        timeout: REHEARSAL_PATIENCE_MS,
        killSignal: "SIGKILL",
      });
    return !/^SIG(?:INT|TERM|HUP|QUIT)$/.test(signal ?? "");
  } finally {
    fs.rmSync(cwd, { recursive: true, force: true });
  }
}

export function fillCodeCache(dist: string): void {
  if (isCacheOff()) return;
  try {
    fs.mkdirSync(cacheFolder(dist), { recursive: true });
    if (!runRehearsal(dist)) return;
    for (const bundle of COMMAND_BUNDLES.toReversed().map((name) => readBundle(dist, name)))
      store(dist, bundle, [[bundle.filename, compileWhole(bundle)]]);
  } catch {
    // An install that can't be written to only starts more slowly.
  }
}
