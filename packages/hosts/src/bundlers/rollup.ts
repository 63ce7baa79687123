import { isInstrumented } from "@tickflame/transform";
import type { OutputOptions, Plugin } from "rollup";
import { Instrumenter, moduleUnlessCommonJs, RUNTIME, runtimeFile } from "../instrumenter.ts";
import { asksForProduction, type PluginOptions, warnOfProductionProbes } from "../plugin-options.ts";

const MINIFIER = /terser|uglify|minif/i;

function minifies({ plugins }: Pick<OutputOptions, "plugins">): boolean {
  return ([plugins] as Partial<Plugin>[]).flat(Infinity).some((plugin) => MINIFIER.test(plugin?.name ?? ""));
}

export default function tickflame(options?: PluginOptions): { name: string } {
  const instrumenter = new Instrumenter();
  const seen = new Set<string>();
  let outputs: OutputOptions[] = [];
  const plugin: Plugin = {
    name: "tickflame",
    // Only a config file has its outputs here.
    options: (given) => void (outputs = [(given as { output?: OutputOptions }).output ?? []].flat()),
    buildStart(input) {
      instrumenter.start(options, process.env.NODE_ENV === "production" || [input, ...outputs].some(minifies));
    },
    // Rollup isn't told where its output will run, so it gets the runtime that finds out.
    resolveId: { order: "pre", handler: (id) => (id === RUNTIME ? runtimeFile("anywhere.mjs") : null) },
    // The cache may be that of a build with other options. Null leaves the choice to the other plugins.
    shouldTransformCachedModule: ({ id, code }) =>
      (instrumenter.includes(id) ? !seen.has(id) : isInstrumented(code)) || null,
    transform: {
      order: "pre",
      handler(code, id) {
        if (instrumenter.includes(id)) seen.add(id);
        else seen.delete(id);
        return instrumenter.instrument(code, id, { sourceType: moduleUnlessCommonJs(code) });
      },
    },
    renderStart(output) {
      if (!instrumenter.selection || !minifies(output)) return;
      if (asksForProduction(options)) return warnOfProductionProbes();
      this.error(
        "This output is minified, but its modules were instrumented before Rollup said so. Set NODE_ENV=production " +
          "to leave them alone, or TICKFLAME_PRODUCTION=1 to profile this build.",
      );
    },
    generateBundle: (_, bundle) => instrumenter.reportBundle(bundle),
  };
  return plugin;
}
