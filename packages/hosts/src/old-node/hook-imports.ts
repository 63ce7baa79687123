// Only old Node releases need this folder. To drop them, delete it, its import in node/hook-imports.ts and its bundle.
import fs from "node:fs";
import { createRequire, syncBuiltinESMExports } from "node:module";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { messageOf } from "@tickflame/profile";
import type { ThreadData } from "./hooks-thread.ts";
import { IN_TSX } from "../loader/tsx-reads.ts";
import { findImporters } from "./importers.ts";
import { interceptNodeReads } from "./intercept-reads.ts";
import { openNotesPort } from "./thread-notes.ts";
import type { Loader, OnSource } from "../loader/loader.ts";
import { modules, nodeFlags, sourceMapsAreOn } from "../loader/node-internals.ts";

const ADVICE = "Use Node 22.22.3, 24.11.1 or later, or build the program with tickflame instrument.";
const IMPORTS_TICKFLAME = /\b(?:from|import)\s*\(?\s*["'`]tickflame["'`/]/;

function hasOwnTickflame(filename: string): boolean {
  const folders = createRequire(path.resolve(filename)).resolve.paths("tickflame") ?? [];
  // `require` also searches NODE_PATH, which `import` doesn't.
  const isAbove = (folder: string): boolean => filename.startsWith(path.dirname(folder));
  return folders.some((folder) => isAbove(folder) && fs.existsSync(path.join(folder, "tickflame")));
}

/**
 * `registerHooks` came in 22.15, but at first its mere use took `require.cache` from imported CommonJS, and broke
 * hooks of the older kind.
 */
function hasSoundSyncHooks(): boolean {
  const [major, minor, patch] = process.versions.node.split(".").map(Number);
  const firstSound: Record<number, number> = { 22: 22_003, 24: 11_001, 25: 1_000 };
  return major >= 26 || minor * 1000 + patch >= (firstSound[major] ?? Infinity);
}

/**
 * Hooks `import` where Node has no sound `registerHooks`, and returns undefined elsewhere. The loader's reads are
 * intercepted, and a hooks thread is used only where there is one anyway, or where an import needs resolving.
 */
export function hookImportsOnOldNode(loader: Loader): OnSource | undefined {
  if (hasSoundSyncHooks()) return undefined;
  const { register } = modules;
  let usesThread = false;
  function registerOurs(): void {
    usesThread = true;
    const port = openNotesPort(loader);
    const data: ThreadData = { usesTsx: loader.usesTsx, sourceMaps: sourceMapsAreOn(), port };
    try {
      register(pathToFileURL(path.join(__dirname, "register-hooks.cjs")), { data, transferList: port ? [port] : [] });
    } catch (error) {
      const problem = `ES modules are not instrumented, as Node refused the hooks (${messageOf(error)}).`;
      loader.log.lost({ problem, advice: ADVICE });
    }
  }
  function followImportOfTickflame(source: string, filename: string): void {
    if (usesThread || !source.includes("tickflame")) return;
    if (IMPORTS_TICKFLAME.test(source) && !hasOwnTickflame(filename)) registerOurs();
  }
  const importers = findImporters();
  const onSource: OnSource = (source, filename, wasRequired) => {
    followImportOfTickflame(source, filename);
    if (!loader.notes || usesThread) return undefined;
    const importer = wasRequired ? undefined : loader.untimed(() => importers.of(filename));
    importers.addRequired(source, filename);
    return importer;
  };

  const intercepting = interceptNodeReads({
    onStart(filename) {
      if (!loader.notes) return;
      const importer = loader.untimed(() => importers.of(filename));
      loader.notes.begin();
      loader.notes.note("import", filename, importer);
      loader.notes.note("found", "");
    },
    rewrite(source, filename, query) {
      followImportOfTickflame(source, filename);
      const code = loader.rewriter.instrument(source, filename, { stage: "read", query });
      const { notes } = loader;
      if (!notes) return code;
      const builtins = filename.endsWith(".json") ? [] : loader.untimed(() => importers.addImported(source, filename));
      notes.begin();
      for (const name of builtins) notes.note("import", name, filename);
      notes.note("read", filename, "", code.length);
      return code;
    },
    onMissed(filename) {
      if (!loader.rewriter.hasFunctions(filename)) return;
      const problem = "The program has wrapped fs.promises.readFile, through which this Node loads ES modules.";
      loader.log.lost({ problem, advice: ADVICE, file: loader.rewriter.nameOf(filename) });
    },
  });
  if (!intercepting || loader.typescript || /--(?:experimental[-_])?loader\b/.test(nodeFlags())) registerOurs();

  // The program's own hooks move all loading to their thread. Ours follow, and see what those make of each file.
  modules.register = new Proxy(register, {
    apply(original, self, args: [unknown, { parentURL?: unknown }?]) {
      Reflect.apply(original, self, args);
      loader.usesTsx ||= IN_TSX.test(`${args[1]?.parentURL}`);
      registerOurs();
    },
  });
  syncBuiltinESMExports();
  return onSource;
}
