// What a Vite server needs to record its pages: it serves them a runtime, and takes what that sends.
import fs from "node:fs";
import path from "node:path";
import type { ViteDevServer } from "vite";
import { fileOf, type Instrumenter, moduleUnlessCommonJs, RUNTIME, runtimeFile } from "../instrumenter.ts";
import { printNote } from "../plugin-options.ts";
import { createEndpoint } from "./endpoint.ts";
import type { DevRuns } from "./runs.ts";

const DEV_RUNTIME = "\0tickflame-runtime";

export interface PageHooks {
  configureServer(server: ViteDevServer): void;
  resolveId(id: string): string | undefined;
  load(id: string): string | undefined;
  transform(code: string, id: string): ReturnType<Instrumenter["instrument"]>;
}

export function pageHooks(instrumenter: Instrumenter, runs: DevRuns): PageHooks {
  const endpoint = createEndpoint(runs);
  let base = "/";
  return {
    configureServer({ middlewares, config }) {
      base = config.base;
      middlewares.stack.unshift({ route: "", handle: endpoint.refusePreflight });
      middlewares.use(endpoint.handle);
    },
    resolveId: (id) => (id === RUNTIME ? DEV_RUNTIME : undefined),
    load(id) {
      if (id !== DEV_RUNTIME) return undefined;
      const url = JSON.stringify(endpoint.urlUnder(base));
      return `const DEV_ENDPOINT = ${url};\n${fs.readFileSync(runtimeFile("dev.mjs"))}`;
    },
    transform(code, id) {
      if (!/[?&]type=classic\b/.test(id)) {
        return instrumenter.instrument(code, id, { sourceType: moduleUnlessCommonJs(code) });
      }
      const problem = `${path.relative(".", fileOf(id))} is not recorded, because a classic worker can't import`;
      if (instrumenter.includes(id)) printNote(`${problem}. Start it with { type: "module" }.`);
      return undefined;
    },
  };
}
