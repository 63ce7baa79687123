import fs from "node:fs";
import path from "node:path";
import { inlineMapComment } from "@tickflame/profile/map-comment";
import type { BuildOptions, Loader, PluginBuild } from "esbuild";
import type { PluginOptions } from "../plugin-options.ts";
import { Instrumenter } from "../instrumenter.ts";

const CODE_LOADERS: Loader[] = ["js", "jsx", "ts", "tsx"];

function isProduction(build: BuildOptions): boolean {
  const { define = {}, conditions = [] } = build;
  const named = define["process.env.NODE_ENV"] ?? define["import.meta.env.MODE"];
  const mode = named?.replace(/["'`]/g, "");
  if (mode === "production") return true;
  if (mode === "development" || mode === "test") return false;
  // `minifySyntax` alone is also how a development build drops dead code.
  const isMinified = Boolean(build.minify || build.minifyWhitespace || build.minifyIdentifiers);
  return isMinified || conditions.includes("production") || process.env.NODE_ENV === "production";
}

/** The longest extension that the build has a loader for decides, as in esbuild. */
function loaderOf(file: string, { loader = {} }: BuildOptions): Loader {
  const [given] = Object.keys(loader)
    .filter((extension) => file.endsWith(extension))
    .sort((a, b) => b.length - a.length);
  return given ? loader[given] : (path.extname(file).replace(/^\.[cm]?/, "") as Loader);
}

function setup(build: PluginBuild, instrumenter: Instrumenter): void {
  const { initialOptions } = build;
  build.onLoad({ filter: /./, namespace: "file" }, async ({ path: file, suffix }) => {
    const loader = loaderOf(file, initialOptions);
    // A later plugin may make up a file that isn't on disk.
    if (!instrumenter.includes(file + suffix) || !CODE_LOADERS.includes(loader) || !fs.existsSync(file))
      return undefined;
    const code = await fs.promises.readFile(file, "utf8");
    const made = instrumenter.instrument(code, file + suffix, { sourceMap: Boolean(initialOptions.sourcemap) });
    return made && { contents: made.map ? `${made.code}\n${inlineMapComment(made.map)}` : made.code, loader };
  });
  build.onEnd(({ errors }) => (errors.length === 0 ? instrumenter.report() : undefined));
}

export default function tickflame(options?: PluginOptions): {
  name: string;
  setup(build: unknown): void | Promise<void>;
} {
  return {
    name: "tickflame",
    setup(build: PluginBuild) {
      // One plugin may serve several builds at once, and a later plugin may change a build's options.
      const instrumenter = new Instrumenter();
      build.onStart(() => instrumenter.start(options, isProduction(build.initialOptions)));
      setup(build, instrumenter);
    },
  };
}
