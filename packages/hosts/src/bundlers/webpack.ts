import fs from "node:fs";
import { createWebpackPlugin } from "unplugin";
import type { PluginOptions } from "../plugin-options.ts";
import { Instrumenter } from "../instrumenter.ts";

export default function tickflame(options?: PluginOptions): { apply(compiler: unknown): void } {
  return createWebpackPlugin<undefined, false>(() => {
    const instrumenter = new Instrumenter();
    return {
      name: "tickflame",
      enforce: "pre",
      transformInclude: (id) => instrumenter.includes(id),
      transform(code, id) {
        const native = this.getNativeBuildContext?.();
        if (native?.framework !== "webpack") return undefined;
        // A script may also be imported for its text or its address.
        if (native.loaderContext?._module?.type.startsWith("asset")) return undefined;
        return instrumenter.instrument(code, id, { inputSourceMap: native.inputSourceMap });
      },
      webpack(compiler) {
        const { mode = "production", cache } = compiler.options;
        instrumenter.start(options, mode === "production");
        if (typeof cache === "object" && cache.type === "filesystem") {
          const key = instrumenter.selection?.cacheKey;
          cache.version = `${cache.version ?? ""} tickflame ${key} ${fs.statSync(__filename).ctimeMs}`;
        } else {
          // Modules that come from a cache on disk pass no loader, so there the count would be wrong.
          compiler.hooks.done.tap("tickflame", (stats) => (stats.hasErrors() ? undefined : instrumenter.report()));
        }
      },
    };
  })();
}
