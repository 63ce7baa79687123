import fs from "node:fs";
import path from "node:path";
import type { Compiler } from "webpack";
import { Instrumenter } from "../instrumenter.ts";
import type { PluginOptions } from "../plugin-options.ts";
import { isProductionWebpack } from "./webpack-mode.ts";

function apply(compiler: Compiler, options: PluginOptions | undefined): void {
  const instrumenter = new Instrumenter();
  const { cache, module } = compiler.options;
  instrumenter.start(options, isProductionWebpack(compiler.options));
  const loader = { loader: path.join(__dirname, "webpack-loader.cjs"), options: { instrumenter }, ident: "tickflame" };
  module.rules.unshift({
    enforce: "pre",
    use: ({ resource, resourceQuery = "" }) =>
      resource && instrumenter.includes(resource + resourceQuery) ? [loader] : [],
  });
  if (typeof cache === "object" && cache.type === "filesystem") {
    const key = instrumenter.selection?.cacheKey;
    cache.version = `${cache.version ?? ""} tickflame ${key} ${fs.statSync(__filename).ctimeMs}`;
  } else {
    // Modules that come from a cache on disk pass no loader, so there the count would be wrong.
    compiler.hooks.done.tap("tickflame", (stats) => (stats.hasErrors() ? undefined : instrumenter.report()));
  }
}

export default function tickflame(options?: PluginOptions): { apply(compiler: unknown): void } {
  return { apply: (compiler: Compiler) => apply(compiler, options) };
}
