// How esbuild makes each file of code in dist/. All third-party code is bundled, so an install is this package alone.
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import type { BuildOptions, Plugin } from "esbuild";
import type { Bundle } from "../bundle.ts";
import { READ_LIB_FILES } from "./lib-files.ts";

export const root = path.resolve(import.meta.dirname, "../..");
export const dist = path.join(root, "dist");

/** Packages that several bundles use, each with its file in dist/. A bundle `require`s one only when it needs it. */
export const SHARED: Record<string, string> = {
  "@babel/parser": "vendor/babel-parser.cjs",
  "@jridgewell/remapping": "vendor/remapping.cjs",
  "@jridgewell/trace-mapping": "vendor/trace-mapping.cjs",
  commander: "vendor/commander.cjs",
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

/** For each default import of one of Node's modules, esbuild copies all of its members, which adds up at every start. */
const requireBuiltins: Plugin = {
  name: "builtins",
  setup: (build) =>
    build.onLoad({ filter: /[\\/]src[\\/].*\.ts$/ }, ({ path: file }) => ({
      loader: "ts",
      contents: fs
        .readFileSync(file, "utf8")
        .replace(/^import (\w+) from ("node:[\w/]+");$/gm, "const $1 = /* @__PURE__ */ require($2);"),
    })),
};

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

function withBuiltinsRequired(options: BuildOptions): BuildOptions {
  return options.format === "cjs" ? { ...options, plugins: [...(options.plugins ?? []), requireBuiltins] } : options;
}

function from(contents: string): BuildOptions {
  return { stdin: { contents, resolveDir: root } };
}

/** A file that runs none of its entries until one is asked for by name. */
function holderBuild(holder: string, entries: [name: string, file: string][], options?: BuildOptions): BuildOptions {
  const loaders = entries.map(([name, file]) => `exports["${name}"] = () => require(${JSON.stringify(file)});`);
  return withBuiltinsRequired({ ...optionsFor(holder), ...from(loaders.join("\n")), ...options });
}

/** An entry's name in the holder is its index. */
function linkApart({ holder, entries }: NonNullable<Bundle["apart"]>[number]): Plugin {
  const namespace = holder;
  return {
    name: namespace,
    setup(build) {
      build.onResolve({ filter: /^\./ }, ({ path: name, resolveDir, kind }) => {
        if (name === `./${holder}`) return { external: true };
        const index = kind === "dynamic-import" ? entries.indexOf(path.resolve(resolveDir, name)) : -1;
        return index < 0 ? undefined : { path: String(index), namespace };
      });
      build.onLoad({ filter: /./, namespace }, ({ path: index }) => ({
        contents: `module.exports = require("./${holder}")["${index}"]();`,
      }));
    },
  };
}

function ownBuilds({ entry, output, bin, apart, options }: Bundle): BuildOptions[] {
  const own = withBuiltinsRequired({
    ...optionsFor(output),
    entryPoints: [entry],
    banner: { js: bin ? "#!/usr/bin/env node" : "" },
    ...options,
  });
  if (!apart) return [own];
  return [
    { ...own, plugins: [...(own.plugins ?? []), ...apart.map(linkApart)] },
    ...apart.map(({ holder, entries }) => holderBuild(holder, Object.entries(entries), options)),
  ];
}

function jointBuilds(holder: string, bundles: Bundle[]): BuildOptions[] {
  return [
    holderBuild(
      holder,
      bundles.map(({ entry, output }) => [output, entry]),
      bundles[0].options,
    ),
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
    ${name === "typescript" ? READ_LIB_FILES : ""}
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
  const inFolder = (file: string): string => path.join(folder, file);
  return bundles.map(({ entry, apart, ...rest }) => ({
    ...rest,
    entry: inFolder(entry),
    apart: apart?.map(({ holder, entries }) => ({ holder, entries: entries.map(inFolder) })),
  }));
}

export async function listBuilds(): Promise<BuildOptions[]> {
  const bundles = (await Promise.all(fs.readdirSync(path.join(root, "packages")).map(bundlesOf))).flat();
  const holders = [...new Set(bundles.flatMap(({ within }) => within ?? []))];
  const heldBy = (holder: string | undefined): Bundle[] => bundles.filter(({ within }) => within === holder);
  return [
    ...Object.entries(SHARED).map(sharedBuild),
    ...heldBy(undefined).flatMap(ownBuilds),
    ...holders.flatMap((holder) => jointBuilds(holder, heldBy(holder))),
  ];
}
