import fs from "node:fs";
import path from "node:path";
import { givenOutDir } from "@tickflame/run";
import type { Plugin } from "vite";
import { type PluginOptions, printNote } from "../plugin-options.ts";
import { isVitest } from "../vitest/is-vitest.ts";
import { vitestPlugin } from "../vitest/plugin.ts";
import { createEndpoint } from "./dev-endpoint.ts";
import { DevRuns } from "./dev-runs.ts";
import { fileOf, Instrumenter, moduleUnlessCommonJs, RUNTIME, runtimeFile } from "../instrumenter.ts";

const DEV_RUNTIME = "\0tickflame-runtime";

function devPlugin(options: PluginOptions | undefined): Plugin {
  const instrumenter = new Instrumenter();
  const runs = new DevRuns(path.resolve(givenOutDir()), () => instrumenter.selection!.root);
  const endpoint = createEndpoint(runs);
  return {
    name: "tickflame:dev",
    enforce: "pre",
    apply: (config, { command, isPreview }) => command === "serve" && !isPreview && !isVitest(config),
    config() {
      instrumenter.start(options, false);
      const isOutput = (file: string): boolean => path.resolve(file, "x").startsWith(runs.outDir + path.sep + "runs");
      return { optimizeDeps: { exclude: [RUNTIME] }, server: { watch: { ignored: [isOutput] } } };
    },
    configureServer: ({ middlewares }) => void middlewares.use(endpoint.handle),
    resolveId: (id, _, { ssr }) => (id === RUNTIME && !ssr ? DEV_RUNTIME : undefined),
    load(id) {
      if (id !== DEV_RUNTIME) return undefined;
      return `const DEV_ENDPOINT = ${JSON.stringify(endpoint.url)};\n${fs.readFileSync(runtimeFile("dev.mjs"))}`;
    },
    transform(code, id) {
      if (!/[?&]type=classic\b/.test(id)) {
        return instrumenter.instrument(code, id, { sourceType: moduleUnlessCommonJs(code) });
      }
      const problem = `${path.relative(".", fileOf(id))} is not recorded, because a classic worker can't import`;
      if (instrumenter.includes(id)) printNote(`${problem}. Start it with { type: "module" }.`);
      return undefined;
    },
    closeBundle: () => runs.finish(),
  };
}

function buildPlugin(options: PluginOptions | undefined): Plugin {
  const instrumenter = new Instrumenter();
  const transform: Plugin["transform"] = (code, id) =>
    instrumenter.instrument(code, id, { sourceType: moduleUnlessCommonJs(code) });
  return {
    name: "tickflame",
    enforce: "pre",
    apply: "build",
    // Vite bundles each worker apart, without the config's plugins.
    config: () => ({ worker: { plugins: () => [{ name: "tickflame:worker", enforce: "pre", transform }] } }),
    configResolved: ({ isProduction, mode }) => instrumenter.start(options, isProduction && mode !== "development"),
    transform,
    generateBundle: () => instrumenter.report(),
  };
}

export default function tickflame(options?: PluginOptions): { name: string }[] {
  return [buildPlugin(options), devPlugin(options), vitestPlugin(options)];
}
