// A row of the Functions table, or a box of a chart, is a function with probes or a sampled one.
import {
  type FunctionProfile,
  labelledName,
  printable,
  type SampledFunction,
  TOP_NAME,
} from "@tickflame/profile/model";

export type Code = FunctionProfile | SampledFunction;

export const SAMPLED_MEANING = "It ran without probes, so its times are from samples and it has no counts.";

export function isSampled(code: Code): code is SampledFunction {
  return !("calls" in code);
}

/** With its label, if it has one. */
export function nameOf(code: Code): string {
  return printable(labelledName(code));
}

/** Leaves out the sampled callees of a function with probes, which have rows of their own. */
export function selfMsOf(code: Code): number | null {
  return isSampled(code) ? code.selfMs : (code.exclusiveMs ?? code.selfMs);
}

/** Of one call, without waiting. Null where the clock can't tell. */
export function longestMsOf(code: Code): number | null {
  return isSampled(code) || code.fromSamples ? code.longestRunMs : code.maxMs;
}

/** What ranks code: self time, or calls where none of it has a time. Beside times, a count would outweigh them all. */
export function weigher(all: Code[]): (code: Code) => number {
  const hasTimes = all.some((code) => selfMsOf(code) !== null);
  return (code) => (hasTimes ? (selfMsOf(code) ?? 0) : (code as FunctionProfile).calls);
}

export function isWebAssembly({ file }: { file: string }): boolean {
  return file.startsWith("wasm:");
}

/** Says whose code a sampled box is, which its name often doesn't. */
export function asideOf(code: Code | undefined): string {
  if (!code || !isSampled(code)) return "";
  const isNameless = code.name === TOP_NAME || code.name === "(anonymous)";
  return printable(isNameless ? `${code.package} · ${code.file.split("/").at(-1)}` : code.package);
}
