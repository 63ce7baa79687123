import fs from "node:fs";
import path from "node:path";
import { givenOutDir, isOn, makeRunId, openLoadLog, readVariable } from "@tickflame/run";
import type { Plugin, UserConfig } from "vite";
import { pageHooks } from "../dev-server/pages.ts";
import { DevRuns } from "../dev-server/runs.ts";
import { componentPlugins, type HookContext } from "../components/plugin.ts";
import { optionsFromEnvironment } from "../environment.ts";
import { fileOf, Instrumenter, RUNTIME } from "../instrumenter.ts";
import { type PluginOptions, printNote } from "../plugin-options.ts";
import { ownTestRun } from "../test-run.ts";
import { isVitest } from "./is-vitest.ts";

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

/** In browser mode, this is the setup file's text. The frame is removed as soon as its test file has ended. */
const PAGE_SETUP = `import { afterAll } from "vitest";
import { settle1 } from "${RUNTIME}";
afterAll(() => settle1());
globalThis.__vitest_worker__?.onCleanup?.(settle1);
`;

const isBrowserMode = (plugins: readonly Plugin[]): boolean =>
  plugins.some(({ name }) => name === "vitest:browser:tests");

export function vitestPlugins(options: PluginOptions | undefined): Plugin[] {
  const instrumenter = new Instrumenter();
  const forPages = new Instrumenter();
  const log = openLoadLog();
  const setupFile = path.join(__dirname, "vitest-setup.mjs").replaceAll(path.sep, "/");
  const runs = new DevRuns(path.resolve(givenOutDir()), () => instrumenter.selection!.root, "test runner");
  const pages = pageHooks(forPages, runs);
  let serverPlugins: readonly Plugin[] = [];

  /** Up to Vitest 4 the browser has a server of its own, and later an environment. Vite 5 has no environments. */
  function isForPage({ environment }: HookContext, isSsr: boolean | undefined): boolean {
    return !isSsr && isBrowserMode(environment?.plugins ?? serverPlugins);
  }
  function onFile(file: string, isInstrumented: boolean): void {
    log.first({ kind: isInstrumented ? "instrumented" : "unchanged", file: path.relative(".", file) });
  }

  const plugin: VitestPlugin = {
    name: "tickflame:vitest",
    enforce: "pre",
    apply: isVitest,
    config(config: TestConfig) {
      const isWrapped = isOn("loader") && readVariable("instrument") !== "0";
      const chosen = isWrapped ? optionsFromEnvironment() : options;
      instrumenter.start(chosen, false);
      // A page has no sampler, so on that clock, which `narrow` starts with, it would have no times.
      forPages.start(chosen?.clock === "sample" ? { ...chosen, clock: "auto" } : chosen, false);
      ownTestRun(makeRunId(Date.now(), String(process.pid)));
      const setupFiles = [setupFile, config.test?.setupFiles ?? []].flat();
      config.test = { ...config.test, setupFiles: [...new Set(setupFiles)] };
      return { optimizeDeps: { exclude: [RUNTIME] } };
    },
    configResolved: ({ plugins }) => void (serverPlugins = plugins),
    configureServer: pages.configureServer,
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
    resolveId(id, _, { ssr }) {
      return isForPage(this, ssr) ? pages.resolveId(id) : undefined;
    },
    load(id, hook) {
      if (fileOf(id) !== setupFile) return pages.load(id);
      // Vitest 3 would refuse the file where tickflame is installed outside the project.
      return isForPage(this, hook?.ssr) ? PAGE_SETUP : fs.readFileSync(setupFile, "utf8");
    },
    transform(code, id, hook) {
      if (!instrumenter.includes(id)) return undefined;
      const made = isForPage(this, hook?.ssr)
        ? pages.transform(code, id)
        : instrumenter.instrument(code, id, { runtime: { kind: "global" } });
      onFile(fileOf(id), made !== undefined);
      return made;
    },
  };
  const components = componentPlugins(plugin, {
    targetOf: (...hook) =>
      isForPage(...hook) ? { instrumenter: forPages, kind: "module" } : { instrumenter, kind: "global" },
    onFile,
  });
  return [plugin, ...components];
}
