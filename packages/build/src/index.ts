export { buildInstrumented } from "./build.ts";
export { MANIFEST } from "./manifest.ts";
export type { BuildSummary } from "./summary.ts";
