// Bundles the workspaces into dist/, because npm doesn't link workspaces for those who install the package.
// With --types it also writes the declarations, which takes longer.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import type { Bundle } from "./bundle.ts";

const root = path.resolve(import.meta.dirname, "..");
const dist = path.join(root, "dist");
const manifest: { version: string; dependencies: Record<string, string>; peerDependencies?: Record<string, string> } =
  JSON.parse(fs.readFileSync(path.join(root, "package.json"), "utf8"));

/** Entry points whose default export becomes `module.exports`, which their own declarations can't say. */
const PLUGINS = {
  babel: "babel/plugin",
  vite: "bundlers/vite",
  rollup: "bundlers/rollup",
  webpack: "bundlers/webpack",
  esbuild: "bundlers/esbuild",
};

async function buildBundle(packageFolder: string, bundle: Bundle): Promise<void> {
  await build({
    absWorkingDir: root,
    entryPoints: [path.join(packageFolder, bundle.entry)],
    outfile: path.join(dist, bundle.output),
    bundle: true,
    platform: "node",
    target: "node20",
    format: bundle.output.endsWith(".mjs") ? "esm" : "cjs",
    external: Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }),
    // A lazy import() becomes a lazy require(), which spares start-up the ES module loader.
    supported: bundle.output.endsWith(".cjs") ? { "dynamic-import": false } : {},
    banner: bundle.bin ? { js: "#!/usr/bin/env node" } : {},
    logLevel: "warning",
    ...bundle.options,
  });
}

async function buildPackage(name: string): Promise<void> {
  const folder = path.join(root, "packages", name);
  const list = path.join(folder, "bundles.ts");
  if (!fs.existsSync(list)) return;
  const { bundles }: { bundles: Bundle[] } = await import(pathToFileURL(list).href);
  await Promise.all(bundles.map((bundle) => buildBundle(folder, bundle)));
}

/** A workspace's entry, from `packages/`. */
function sourceOf(specifier: string): string {
  const file = createRequire(import.meta.url).resolve(specifier);
  return path.relative(path.join(root, "packages"), file).replaceAll(path.sep, "/");
}

/** Declarations name other workspaces as `@tickflame/NAME`, which only resolves here, so those become relative. */
function buildTypes(): void {
  const types = path.join(dist, "types");
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  execFileSync(process.execPath, [tsc, "-p", path.join(root, "tsconfig.types.json")], { stdio: "inherit" });
  for (const entry of fs.readdirSync(types, { recursive: true, encoding: "utf8" })) {
    if (!/\.d\.[cm]?ts$/.test(entry)) continue;
    const file = path.join(types, entry);
    const up = path.relative(path.dirname(file), types).replaceAll(path.sep, "/");
    const text = fs
      .readFileSync(file, "utf8")
      .replace(/"(@tickflame\/[^"]+)"/g, (_, specifier) => `"${up}/${sourceOf(specifier)}"`)
      .replace(/("\.[^"]*)\.ts"/g, '$1.js"');
    fs.writeFileSync(file, text);
  }
  fs.writeFileSync(path.join(types, "package.json"), '{ "type": "commonjs" }\n');
  fs.writeFileSync(path.join(types, "runtime.d.mts"), 'export * from "./runtime/src/index.js";\n');
  for (const [name, source] of Object.entries(PLUGINS)) {
    const plugin = `typeof import("./hosts/src/${source}.js").default`;
    const text = `declare const plugin: ${plugin} & { default: ${plugin} };\nexport = plugin;\n`;
    fs.writeFileSync(path.join(types, `${name}.d.ts`), text);
  }
}

fs.rmSync(dist, { recursive: true, force: true });
await Promise.all(fs.readdirSync(path.join(root, "packages")).map(buildPackage));
if (process.argv.includes("--types")) buildTypes();
