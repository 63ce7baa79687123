// What the stand-in for Vite's entry runs. A program that uses Vite without Vitest loads no more of tickflame than this.
import { createRequire } from "node:module";
import type { InlineConfig } from "vite";
import { isVitest } from "./is-vitest.ts";

function withPlugin(config: InlineConfig | undefined): InlineConfig | undefined {
  // A config that has `inlineConfig` is resolved, and got the plugin then.
  if (!config || !isVitest(config) || "inlineConfig" in config) return config;
  // Ahead of Vitest's own, one of which adds a line to the start of a web worker.
  return { ...config, plugins: [createRequire(__filename)("./vite.cjs")(), ...(config.plugins ?? [])] };
}

/** Wraps a function whose first argument is a Vite config. */
export function addingPlugin(exported: unknown): unknown {
  if (typeof exported !== "function") return exported;
  return new Proxy(exported, {
    apply: (original, self, [config, ...rest]) => Reflect.apply(original, self, [withPlugin(config), ...rest]),
  });
}
