// Vitest runs this in its worker before each test file.
import { afterAll } from "vitest";
import type { HostRuntime } from "../test-run.ts";

const holder = globalThis as {
  __tickflame__?: HostRuntime;
  __vitest_worker__?: { onCleanup?(work: () => void): void };
};
const { createRequire } = process.getBuiltinModule("node:module");
const runtime: HostRuntime = createRequire(import.meta.url)("./runtime/runtime.cjs");

if (!holder.__tickflame__) Object.defineProperty(holder, "__tickflame__", { value: runtime, configurable: true });
afterAll(() => runtime.settle1());
// `afterAll` is left out when no test of the file runs, and fixtures may be torn down after it.
holder.__vitest_worker__?.onCleanup?.(runtime.settle1);
