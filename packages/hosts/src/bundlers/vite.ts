import path from "node:path";
import { givenOutDir } from "@tickflame/run";
import type { Plugin } from "vite";
import { componentPlugins } from "../components/plugin.ts";
import { Instrumenter, moduleUnlessCommonJs, RUNTIME } from "../instrumenter.ts";
import type { PluginOptions } from "../plugin-options.ts";
import { isVitest } from "../vitest/is-vitest.ts";
import { vitestPlugins } from "../vitest/plugin.ts";
import { pageHooks } from "../dev-server/pages.ts";
import { DevRuns } from "../dev-server/runs.ts";

function devPlugins(options: PluginOptions | undefined): Plugin[] {
  const instrumenter = new Instrumenter();
  const runs = new DevRuns(path.resolve(givenOutDir()), () => instrumenter.selection!.root);
  const pages = pageHooks(instrumenter, runs);
  const plugin: Plugin = {
    ...pages,
    name: "tickflame:dev",
    enforce: "pre",
    apply: (config, { command, isPreview }) => command === "serve" && !isPreview && !isVitest(config),
    config() {
      instrumenter.start(options, false);
      const isOutput = (file: string): boolean => path.resolve(file, "x").startsWith(runs.outDir + path.sep + "runs");
      return { optimizeDeps: { exclude: [RUNTIME] }, server: { watch: { ignored: [isOutput] } } };
    },
    resolveId: (id, _, { ssr }) => (ssr ? undefined : pages.resolveId(id)),
    closeBundle: () => runs.finish(),
  };
  return [plugin, ...componentPlugins(plugin, { targetOf: () => ({ instrumenter, kind: "module" }) })];
}

function buildPlugins(options: PluginOptions | undefined): Plugin[] {
  const instrumenter = new Instrumenter();
  const transform: Plugin["transform"] = (code, id) =>
    instrumenter.instrument(code, id, { sourceType: moduleUnlessCommonJs(code) });
  const plugin: Plugin = {
    name: "tickflame",
    enforce: "pre",
    apply: "build",
    // Vite bundles each worker apart, without the config's plugins.
    config: () => ({ worker: { plugins: () => [{ name: "tickflame:worker", enforce: "pre", transform }] } }),
    configResolved: ({ mode }) => instrumenter.start(options, ![mode, process.env.NODE_ENV].includes("development")),
    transform,
    generateBundle: (_, bundle) => instrumenter.reportBundle(bundle),
  };
  return [plugin, ...componentPlugins(plugin, { targetOf: () => ({ instrumenter, kind: "module" }) })];
}

export default function tickflame(options?: PluginOptions): { name: string }[] {
  return [...buildPlugins(options), ...devPlugins(options), ...vitestPlugins(options)];
}
