import fs from "node:fs";
import path from "node:path";
import { givenOutDir, isOn, makeRunId, openLoadLog, readVariable } from "@tickflame/run";
import { createVitePlugin } from "unplugin";
import type { Plugin, UserConfig } from "vite";
import { optionsFromEnvironment } from "../environment.ts";
import { type PluginOptions, printNote } from "../plugin-options.ts";
import { ownTestRun } from "../test-run.ts";
import { createEndpoint } from "./dev-endpoint.ts";
import { DevRuns } from "./dev-runs.ts";
import { fileOf, Instrumenter, moduleUnlessCommonJs, RUNTIME, runtimeFile } from "./instrumenter.ts";

const DEV_RUNTIME = "\0tickflame-runtime";

type DefineCacheKey = (key: () => string | undefined) => void;

/** The parts of Vitest's hook that are used here, across its versions. */
interface VitestPlugin extends Plugin {
  configureVitest(context: {
    vitest: { config: { coverage: { enabled: boolean } } };
    project: { config: { setupFiles: string[] } };
    defineCacheKeyGenerator?: DefineCacheKey;
    experimental_defineCacheKeyGenerator?: DefineCacheKey;
  }): void;
}

type TestConfig = UserConfig & { test?: { setupFiles?: string | string[] } };

/** Not by the variable `VITEST`, which a dev server inherits from a test that starts it. */
function isVitest({ plugins }: UserConfig): boolean {
  const all = ((plugins ?? []) as unknown[]).flat(Infinity) as ({ name?: string } | undefined)[];
  return all.some((plugin) => plugin?.name?.startsWith("vitest"));
}

function vitestPlugin(options: PluginOptions | undefined): VitestPlugin {
  const instrumenter = new Instrumenter();
  const log = openLoadLog();
  const setupFile = path.join(__dirname, "vitest-setup.mjs").replaceAll(path.sep, "/");
  return {
    name: "tickflame:vitest",
    enforce: "pre",
    apply: isVitest,
    config(config: TestConfig) {
      const isWrapped = isOn("loader") && readVariable("instrument") !== "0";
      instrumenter.start(isWrapped ? optionsFromEnvironment() : options, false);
      ownTestRun(makeRunId(Date.now(), String(process.pid)));
      const setupFiles = [setupFile, config.test?.setupFiles ?? []].flat();
      config.test = { ...config.test, setupFiles: [...new Set(setupFiles)] };
    },
    configureVitest(context) {
      // From Vitest 5, projects may share a Vite config, and not its setup files.
      const { setupFiles } = context.project.config;
      if (!setupFiles.includes(setupFile)) setupFiles.unshift(setupFile);
      const defineKey = context.defineCacheKeyGenerator ?? context.experimental_defineCacheKeyGenerator;
      defineKey?.(() => instrumenter.selection?.cacheKey);
      if (context.vitest.config.coverage.enabled) {
        printNote("warning: Vitest's coverage counts the probes too. Take coverage from a run without tickflame.");
      }
    },
    transform(code, id) {
      if (!instrumenter.includes(id)) return undefined;
      const made = instrumenter.instrument(code, id, { runtime: { kind: "global" } });
      log.first({ kind: made ? "instrumented" : "unchanged", file: path.relative(".", fileOf(id)) });
      return made;
    },
  };
}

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
  const plugins = [buildPlugin(options), devPlugin(options), vitestPlugin(options)];
  return createVitePlugin<undefined, true>(() => plugins.map((vite) => ({ name: vite.name, vite })))() as Plugin[];
}
