// Vitest runs this in its worker before each test file.
import { afterAll } from "vitest";
import type { HostRuntime } from "../test-run.ts";

const holder = globalThis as {
  __tickflame__?: HostRuntime;
  __vitest_worker__?: {
    onCleanup?(work: () => void): void;
    /** From Vitest 4, and before it. */
    evaluatedModules?: { getModuleById(id: string): { meta?: { code?: string } } | undefined };
    moduleCache?: { getByModuleId(id: string): { code?: string }; has(id: string): boolean };
  };
};
const { createRequire } = process.getBuiltinModule("node:module");
const runtime: HostRuntime = createRequire(import.meta.url)("./runtime/runtime.cjs");

if (!holder.__tickflame__) Object.defineProperty(holder, "__tickflame__", { value: runtime, configurable: true });
runtime.loadNotes1()?.askForText((filename) => {
  const { evaluatedModules, moduleCache } = holder.__vitest_worker__ ?? {};
  const id = filename.replaceAll("\\", "/");
  if (evaluatedModules) return evaluatedModules.getModuleById(id)?.meta?.code;
  return moduleCache?.has(id) ? moduleCache.getByModuleId(id).code : undefined;
});
afterAll(() => runtime.settle1());
// `afterAll` is left out when no test of the file runs, and fixtures may be torn down after it.
holder.__vitest_worker__?.onCleanup?.(runtime.settle1);
