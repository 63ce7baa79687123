// Importing this doesn't load the compiler.
import type { Metrics, MetricsOptions } from "./model.ts";

export * from "./model.ts";

/**
 * Classifies every call, `new` and property access of a project, as `tickflame metrics --json` does.
 *
 * @param project A folder or a tsconfig.json.
 * @throws TickflameError if the project, an entry or the recording can't be used.
 */
export async function collectMetrics(project: string = ".", options: MetricsOptions = {}): Promise<Metrics> {
  const { analyze } = await import("./analysis/analyze.ts");
  return analyze(project, options);
}
