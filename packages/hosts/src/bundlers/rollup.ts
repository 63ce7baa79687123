import type { Plugin } from "rollup";
import { Instrumenter, moduleUnlessCommonJs, RUNTIME, runtimeFile } from "../instrumenter.ts";
import type { PluginOptions } from "../plugin-options.ts";

export default function tickflame(options?: PluginOptions): { name: string } {
  const instrumenter = new Instrumenter();
  const plugin: Plugin = {
    name: "tickflame",
    buildStart: () => instrumenter.start(options, process.env.NODE_ENV === "production"),
    // Rollup isn't told where its output will run, so it gets the runtime that finds out.
    resolveId: { order: "pre", handler: (id) => (id === RUNTIME ? runtimeFile("anywhere.mjs") : null) },
    transform: {
      order: "pre",
      handler: (code, id) => instrumenter.instrument(code, id, { sourceType: moduleUnlessCommonJs(code) }),
    },
    generateBundle: () => instrumenter.report(),
  };
  return plugin;
}
