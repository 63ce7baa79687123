// Writes dist/types.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { dist, root } from "./code.ts";
import { pruneDeclarations } from "./prune-declarations.ts";

const { resolve } = createRequire(import.meta.url);

/** Entry points whose default export becomes `module.exports`, which their own declarations can't say. */
const PLUGINS = {
  babel: "babel/plugin",
  vite: "bundlers/vite",
  rollup: "bundlers/rollup",
  webpack: "bundlers/webpack",
  esbuild: "bundlers/esbuild",
};

/** A workspace's entry, from `packages/`. */
function sourceOf(specifier: string): string {
  return path.relative(path.join(root, "packages"), resolve(specifier)).replaceAll(path.sep, "/");
}

/** Declarations name other workspaces as `@tickflame/NAME`, which only resolves here, so those become relative. */
function relink(file: string, types: string): void {
  const up = path.relative(path.dirname(file), types).replaceAll(path.sep, "/");
  const text = fs
    .readFileSync(file, "utf8")
    .replace(/"(@tickflame\/[^"]+)"/g, (_, specifier) => `"${up}/${sourceOf(specifier)}"`)
    .replace(/("\.[^"]*)\.ts"/g, '$1.js"');
  fs.writeFileSync(file, text);
}

function typesIn(exports: object): string[] {
  return Object.entries(exports).flatMap(([condition, target]) => {
    if (condition === "types") return path.join(root, target);
    return typeof target === "object" ? typesIn(target) : [];
  });
}

export function buildDeclarations(): void {
  const types = path.join(dist, "types");
  const tsc = [resolve("typescript/bin/tsc"), "-p", path.join(root, "tsconfig.types.json")];
  execFileSync(process.execPath, tsc, { stdio: "inherit" });
  for (const entry of fs.readdirSync(types, { recursive: true, encoding: "utf8" })) {
    if (/\.d\.[cm]?ts$/.test(entry)) relink(path.join(types, entry), types);
  }
  fs.writeFileSync(path.join(types, "package.json"), '{ "type": "commonjs" }\n');
  fs.writeFileSync(path.join(types, "runtime.d.mts"), 'export * from "./runtime/src/index.js";\n');
  for (const [name, source] of Object.entries(PLUGINS)) {
    const plugin = `typeof import("./hosts/src/${source}.js").default`;
    const text = `declare const plugin: ${plugin} & { default: ${plugin} };\nexport = plugin;\n`;
    fs.writeFileSync(path.join(types, `${name}.d.ts`), text);
  }
  pruneDeclarations(types, typesIn(JSON.parse(fs.readFileSync(path.join(root, "package.json"), "utf8")).exports));
}
