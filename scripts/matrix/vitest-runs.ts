// Runs a fixture's Vitest both ways: under `tickflame run`, and with the plugin in its config.
import type { CommandOptions, Project } from "./project.ts";

export const VITEST: string[] = ["vitest", "run", "--reporter=verbose", "--testTimeout=100000"];

/** Warnings that are about samples, and not counts: that of browser mode, and that of a busy machine. */
const OF_SAMPLES = /a browser has no sampler|the samples missed or misplaced/;
/** Times, what is said only while a cache is cold, and those warnings. */
const VARYING = [
  /^ +(?:Start at|Duration|Isolate|at least ~)/,
  /Re-optimizing dependencies|\[optimizer\]|[Ll]egacy.mode/,
  OF_SAMPLES,
];

/** Files end in any order. */
export function steady(text: string): string {
  const lines = text.replace(/ \d+ms$|^[\d:]+\s[AP]M /gm, "").split("\n");
  return lines
    .filter((line) => line && !VARYING.some((pattern) => pattern.test(line)))
    .sort()
    .join("\n");
}

/** The fixture's config has the plugin where `WITH_PLUGIN` is set. With both, each call must still count once. */
export async function checkVitest(
  project: Project,
  calls: Record<string, number>,
  { env }: CommandOptions = {},
): Promise<void> {
  const plain = await project.run(VITEST, { env });
  const withPlugin = { ...env, WITH_PLUGIN: "1" };
  for (const [out, command, variables] of [
    ["plugin", VITEST, { ...withPlugin, TICKFLAME_OUT: "plugin" }],
    ["wrapped", ["tickflame", "run", "--out=wrapped", "--", ...VITEST], env],
    ["both", ["tickflame", "run", "--out=both", "--", ...VITEST], withPlugin],
  ] as const) {
    project.expectSameOutput(plain, await project.run([...command], { env: variables }), steady);
    project.expectCalls(project.profile(out, OF_SAMPLES), calls);
  }
}
