import path from "node:path";
import type { BuildOptions, Loader } from "esbuild";
import { createEsbuildPlugin } from "unplugin";
import type { PluginOptions } from "../plugin-options.ts";
import { fileOf, Instrumenter } from "../instrumenter.ts";

const CODE_LOADERS: Loader[] = ["js", "jsx", "ts", "tsx"];

function isProduction({ define }: BuildOptions): boolean {
  return /^["'`]?production["'`]?$/.test(define?.["process.env.NODE_ENV"] ?? process.env.NODE_ENV ?? "");
}

/** The longest extension that the build has a loader for decides, as in esbuild. */
function loaderOf(id: string, { loader = {} }: BuildOptions): Loader {
  const file = fileOf(id);
  const [given] = Object.keys(loader)
    .filter((extension) => file.endsWith(extension))
    .sort((a, b) => b.length - a.length);
  return given ? loader[given] : (path.extname(file).replace(/^\.[cm]?/, "") as Loader);
}

export default function tickflame(options?: PluginOptions): {
  name: string;
  setup(build: unknown): void | Promise<void>;
} {
  const instrumenter = new Instrumenter();
  let build: BuildOptions = {};
  return createEsbuildPlugin<undefined, false>(() => ({
    name: "tickflame",
    transformInclude: (id) => instrumenter.includes(id) && CODE_LOADERS.includes(loaderOf(id, build)),
    transform: (code, id) => instrumenter.instrument(code, id, { sourceMap: Boolean(build.sourcemap) }),
    esbuild: {
      config(given) {
        build = given;
        instrumenter.start(options, isProduction(build));
      },
      loader: (_, id) => loaderOf(id, build),
      setup: ({ onEnd }) => onEnd(({ errors }) => (errors.length === 0 ? instrumenter.report() : undefined)),
    },
  }))();
}
