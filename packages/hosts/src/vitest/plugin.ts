import fs from "node:fs";
import path from "node:path";
import { isOn, makeRunId, openLoadLog, readVariable } from "@tickflame/run";
import type { Plugin, UserConfig } from "vite";
import { optionsFromEnvironment } from "../environment.ts";
import { fileOf, Instrumenter } from "../instrumenter.ts";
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

export function vitestPlugin(options: PluginOptions | undefined): VitestPlugin {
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
    // Vitest 3 would refuse the file where tickflame is installed outside the project.
    load: (id) => (id === setupFile ? fs.readFileSync(setupFile, "utf8") : undefined),
    transform(code, id) {
      if (!instrumenter.includes(id)) return undefined;
      const made = instrumenter.instrument(code, id, { runtime: { kind: "global" } });
      log.first({ kind: made ? "instrumented" : "unchanged", file: path.relative(".", fileOf(id)) });
      return made;
    },
  };
}
