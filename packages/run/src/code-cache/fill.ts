// Fills the cache. Only the command does, as it ends, so that no profiled program ever writes there or waits for it.
import fs from "node:fs";
import v8 from "node:v8";
import vm from "node:vm";
import { replaceFile } from "../files.ts";
import { asScript, cacheFolder, encodeEntry, entryFile, isCacheOff, type OwnCode, readBundle } from "./entries.ts";
import { CACHED_BUNDLES, RUNTIME_BUNDLE } from "./load.ts";

export { cacheFolder };

/**
 * Without source positions, V8's sampler would parse every function again as it starts. V8's own cache would hand back
 * what this process has compiled lazily.
 */
const LAZY_FLAGS = ["lazy", "enable-lazy-source-positions", "compilation-cache"];

/** The bytecode is stamped with the flags when it is taken out, so they are put back before that. */
function compileWhole(code: OwnCode): vm.Script {
  for (const flag of LAZY_FLAGS) v8.setFlagsFromString(`--no-${flag}`);
  try {
    return new vm.Script(asScript(code), { filename: code.filename });
  } finally {
    for (const flag of LAZY_FLAGS) v8.setFlagsFromString(`--${flag}`);
  }
}

/** Where there is no `process`, the runtime offers its parts and starts nothing. */
function partsOf(runtime: vm.Script): OwnCode[] {
  const parts: OwnCode[] = [];
  runtime.runInNewContext()({}, undefined, {}, "", "", (part: OwnCode) => void parts.push(part));
  return parts;
}

export function fillCodeCache(dist: string): void {
  if (isCacheOff()) return;
  try {
    fs.mkdirSync(cacheFolder(dist), { recursive: true });
    fs.accessSync(cacheFolder(dist), fs.constants.W_OK);
    // The first is the one that every command looks for, so it is written last.
    for (const name of CACHED_BUNDLES.toReversed()) {
      const bundle = readBundle(dist, name);
      const script = compileWhole(bundle);
      const parts = name === RUNTIME_BUNDLE ? partsOf(script) : [];
      const codes = parts.map((part): [string, Uint8Array] => [part.filename, compileWhole(part).createCachedData()]);
      const entry = encodeEntry(bundle, [[bundle.filename, script.createCachedData()], ...codes]);
      replaceFile(entryFile(dist, bundle), (write) => write(entry));
    }
  } catch {
    // An install that can't be written to only starts more slowly.
  }
}
