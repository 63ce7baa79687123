// Vitest runs this in its worker before each test file.
import { afterAll } from "vitest";
import type { HostRuntime } from "../test-run.ts";
import { inlineMapComment } from "@tickflame/profile/map-comment";

const holder = globalThis as {
  __tickflame__?: HostRuntime;
  __vitest_worker__?: {
    onCleanup?(work: () => void): void;
    /** From Vitest 4, and before it. */
    evaluatedModules?: { getModuleById(id: string): { meta?: { code?: string; sourceMap?: string } } | undefined };
    moduleCache?: { getByModuleId(id: string): { code?: string }; has(id: string): boolean };
  };
};
const { createRequire } = process.getBuiltinModule("node:module");
const runtime: HostRuntime = createRequire(import.meta.url)("./runtime/runtime.cjs");

if (!holder.__tickflame__) Object.defineProperty(holder, "__tickflame__", { value: runtime, configurable: true });
runtime.loadNotes1()?.askForText((filename) => {
  const { evaluatedModules, moduleCache } = holder.__vitest_worker__ ?? {};
  const id = filename.replaceAll("\\", "/");
  if (evaluatedModules) {
    const { code, sourceMap } = evaluatedModules.getModuleById(id)?.meta ?? {};
    // From Vitest 5, the map of a cached module is beside its code.
    return code !== undefined && sourceMap ? `${code}\n${inlineMapComment(JSON.parse(sourceMap))}` : code;
  }
  return moduleCache?.has(id) ? moduleCache.getByModuleId(id).code : undefined;
});
afterAll(() => runtime.settle1());
// `afterAll` is left out when no test of the file runs, and fixtures may be torn down after it.
holder.__vitest_worker__?.onCleanup?.(runtime.settle1);
