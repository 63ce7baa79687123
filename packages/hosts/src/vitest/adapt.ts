import path from "node:path";

const VITE_MODULE = /[\\/]node_modules[\\/](?:rolldown-)?vite[\\/]dist[\\/]node[\\/]/;
const RESOLVE_CONFIG = /^async function resolveConfig\(inlineConfig\b.*\) \{$/m;

/** Vitest has no flag or variable for a plugin, so ours is added where Vite takes in each of Vitest's configs. */
export function adaptVite(source: string, filename: string): string {
  if (!VITE_MODULE.test(filename)) return source;
  const file = JSON.stringify(path.join(__dirname, "vite.cjs"));
  const plugin = `process.getBuiltinModule("node:module").createRequire(${file})(${file})()`;
  const isVitest = `inlineConfig.plugins?.flat(9).some((plugin) => plugin?.name?.startsWith("vitest"))`;
  const addition = `if (${isVitest}) inlineConfig = { ...inlineConfig, plugins: [...inlineConfig.plugins, ${plugin}] };`;
  return source.replace(RESOLVE_CONFIG, (line) => line + addition);
}
