import type { LoadLog } from "@tickflame/run";

const ADD_PLUGIN = 'Add "tickflame/babel" to the plugins of your Babel config, as docs/toolchains.md shows.';

const OUTCOMES = {
  "babel-jest": ["files are instrumented after Babel, and functions that it lowers may be misnamed", ADD_PLUGIN],
  "@jest/transform": ["only what babel-jest compiles is recorded", ADD_PLUGIN],
  "jest-runtime": ["a worker that Jest kills may lose its last calls", "Run Jest with --runInBand."],
} as const;

export type JestPackage = keyof typeof OUTCOMES;

export function missedJestHook(log: LoadLog, name: JestPackage, cause: string): void {
  const [outcome, advice] = OUTCOMES[name];
  const problem = `tickflame could not hook into ${name} (${cause}), so ${outcome}.`;
  if (name === "@jest/transform") log.lost({ problem, advice });
  else log.missedHook(problem, advice);
}
