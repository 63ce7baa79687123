// How esbuild makes each file of code in dist/. All third-party code is bundled, so an install is this package alone.
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import type { BuildOptions, Plugin } from "esbuild";
import type { Bundle } from "../bundle.ts";

export const root = path.resolve(import.meta.dirname, "../..");
export const dist = path.join(root, "dist");

/** Packages that several bundles use, each with its file in dist/. A bundle `require`s one only when it needs it. */
export const SHARED: Record<string, string> = {
  "@babel/parser": "vendor/babel-parser.cjs",
  "@jridgewell/remapping": "vendor/remapping.cjs",
  "@jridgewell/trace-mapping": "vendor/trace-mapping.cjs",
  "get-tsconfig": "vendor/get-tsconfig.cjs",
  jstat: "vendor/jstat.cjs",
  "magic-string": "vendor/magic-string.cjs",
  picomatch: "vendor/picomatch.cjs",
  "pprof-format": "vendor/pprof-format.cjs",
  typescript: "vendor/typescript/typescript.cjs",
};

function linkShared(output: string): Plugin {
  const others = Object.keys(SHARED).filter((name) => SHARED[name] !== output);
  const filter = new RegExp(`^(?:${others.join("|")})$`);
  return {
    name: "shared",
    setup: (build) =>
      build.onResolve({ filter }, ({ path: name }) => ({
        path: `./${path.posix.relative(path.posix.dirname(output), SHARED[name])}`,
        external: true,
        sideEffects: false,
      })),
  };
}

function optionsFor(output: string): BuildOptions {
  return {
    absWorkingDir: root,
    outfile: path.join(dist, output),
    bundle: true,
    platform: "node",
    target: "node20",
    format: output.endsWith(".mjs") ? "esm" : "cjs",
    // A lazy import() becomes a lazy require(), which spares start-up the ES module loader.
    supported: output.endsWith(".cjs") ? { "dynamic-import": false } : {},
    plugins: [linkShared(output)],
    logLevel: "warning",
  };
}

function ownBuild({ entry, output, bin, options }: Bundle): BuildOptions {
  return { ...optionsFor(output), entryPoints: [entry], banner: bin ? { js: "#!/usr/bin/env node" } : {}, ...options };
}

function from(contents: string): BuildOptions {
  return { stdin: { contents, resolveDir: root } };
}

function jointBuilds(holder: string, bundles: Bundle[]): BuildOptions[] {
  const loaders = bundles.map(({ entry, output }) => `exports["${output}"] = () => require(${JSON.stringify(entry)});`);
  return [
    { ...optionsFor(holder), ...from(loaders.join("\n")), ...bundles[0].options },
    ...bundles.map(({ output }) => ({
      ...optionsFor(output),
      bundle: false,
      // `require` and `import` both give the function, and so does a compiler's `require(...).default`.
      ...from(`const entry = require("./${holder}")["${output}"]().default;
        module.exports = Object.assign(entry, { default: entry });`),
    })),
  ];
}

function sharedBuild([name, output]: [string, string]): BuildOptions {
  // A bundle takes `module.exports` for the default export, as Node does.
  const entry = from(`const all = require("${name}");
    module.exports = all.__esModule && all.default ? Object.assign(all.default, all) : all;`);
  // TypeScript asks for source-map-support only when it is being debugged.
  const external = ["source-map-support"];
  return { ...optionsFor(output), ...entry, external, minify: true, lineLimit: 500, logLevel: "error" };
}

async function bundlesOf(name: string): Promise<Bundle[]> {
  const folder = path.join(root, "packages", name);
  const list = path.join(folder, "bundles.ts");
  if (!fs.existsSync(list)) return [];
  const { bundles }: { bundles: Bundle[] } = await import(pathToFileURL(list).href);
  return bundles.map((bundle) => ({ ...bundle, entry: path.join(folder, bundle.entry) }));
}

export async function listBuilds(): Promise<BuildOptions[]> {
  const bundles = (await Promise.all(fs.readdirSync(path.join(root, "packages")).map(bundlesOf))).flat();
  const holders = [...new Set(bundles.flatMap(({ within }) => within ?? []))];
  const heldBy = (holder: string | undefined): Bundle[] => bundles.filter(({ within }) => within === holder);
  return [
    ...Object.entries(SHARED).map(sharedBuild),
    ...heldBy(undefined).map(ownBuild),
    ...holders.flatMap((holder) => jointBuilds(holder, heldBy(holder))),
  ];
}
