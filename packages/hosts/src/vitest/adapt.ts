// Vitest has no flag or variable for a plugin. But it hands each of its configs to a public function of Vite, so the
// loader puts a module of its own in front of Vite's entry, and adds the plugin there.
import path from "node:path";
import { pathToFileURL } from "node:url";
import { parentPort } from "node:worker_threads";
import { type LoadLog, readJson, readVariable } from "@tickflame/run";

const IN_VITE = /^.*[\\/]node_modules[\\/](?:rolldown-)?vite(?=[\\/])/;
const IN_VITEST = /[\\/]node_modules[\\/]vitest[\\/]/;
const DEFAULT_EXPORT = /\b(?:export|as)\s+default\b/;
const TAKE_A_CONFIG = ["createServer", "resolveConfig"];

/** Read before the thread's own code has run. Vitest sets the variable and then starts its workers. */
const mayBeWorker = Boolean(process.env.VITEST && (parentPort || process.send));
const entries = new Map<string, string[]>();

function filesIn(target: unknown): string[] {
  return typeof target === "string" ? [target] : Object.values(target ?? {}).flatMap(filesIn);
}

/** The ES modules that the package's name can stand for. */
function entriesOf(folder: string): string[] {
  const manifest = readJson<{ type?: string; exports?: Record<string, unknown> }>(path.join(folder, "package.json"));
  const isModule = (file: string): boolean => (manifest?.type === "module" ? /\.m?js$/ : /\.mjs$/).test(file);
  const files = filesIn(manifest?.exports?.["."]).filter(isModule);
  return files.map((file) => path.join(folder, file));
}

/** For Vite's entry, a module with the same exports. It imports the real one under a URL with a query. */
export function standInForVite(source: string, filename: string): string | undefined {
  const folder = IN_VITE.exec(filename)?.[0];
  if (!folder) return undefined;
  if (!entries.has(folder)) entries.set(folder, entriesOf(folder));
  if (!entries.get(folder)?.includes(filename)) return undefined;
  const real = JSON.stringify(`${pathToFileURL(filename)}?tickflame`);
  const adapter = JSON.stringify(path.join(__dirname, "vitest-adapter.cjs"));
  return [
    `import { createRequire } from "node:module";`,
    `import * as vite from ${real};`,
    `export * from ${real};`,
    `const { addingPlugin } = createRequire(${adapter})(${adapter});`,
    ...TAKE_A_CONFIG.map((name) => `export const ${name} = addingPlugin(vite.${name});`),
    DEFAULT_EXPORT.test(source) ? "export default vite.default;" : "",
  ].join("\n");
}

/** The plugin names the runner in the environment, so a worker that starts without that name has no plugin. */
export function checkVitestWorker(filename: string, log: LoadLog): void {
  if (!mayBeWorker || !IN_VITEST.test(filename) || readVariable("runner")) return;
  log.lost({
    problem: "tickflame could not add its plugin to Vitest, so the code under test is not recorded.",
    advice: 'Add the plugin from "tickflame/vite" to your Vitest config, as docs/toolchains.md shows.',
  });
}
