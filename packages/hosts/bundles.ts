import { type Bundle, compact, nameless } from "../../scripts/bundle.ts";

/** These run inside other people's programs, whose `require.cache` would show a shared file. */
const selfContained = { ...compact, plugins: [] };
/** The loader holds the text of ES modules, and without this, linters of packages take it for one. */
const EXPORTS_NOTHING = { js: "module.exports = {};" };
const plugin = { within: "plugins.cjs", options: nameless };

export const bundles: Bundle[] = [
  { entry: "src/node/preload.ts", output: "register.cjs" },
  {
    entry: "src/node/register.ts",
    output: "loader.cjs",
    options: { ...selfContained, footer: EXPORTS_NOTHING, external: ["./runtime/runtime.cjs"] },
  },
  {
    entry: "src/node/rehearsal.ts",
    output: "rehearsal.cjs",
    options: { ...selfContained, supported: { "dynamic-import": true } },
  },
  { entry: "src/node/shim-options.ts", output: "shim-options.cjs", options: selfContained },
  { entry: "src/old-node/hooks-thread.ts", output: "register-hooks.cjs", options: { ...selfContained, ...nameless } },
  { entry: "src/loader/compiler.ts", output: "register-compiler.cjs", options: nameless },
  { entry: "src/jest/modules.ts", output: "jest-modules.cjs", options: nameless },
  { entry: "src/jest/companion.ts", output: "jest-companion.cjs", options: nameless },
  { entry: "src/vitest/adapter.ts", output: "vitest-adapter.cjs", options: compact },
  { entry: "src/vitest/setup.ts", output: "vitest-setup.mjs", options: { external: ["vitest"] } },
  { entry: "src/babel/plugin.ts", output: "babel.cjs", ...plugin },
  ...["vite", "rollup", "webpack", "webpack-loader", "esbuild"].map((name) => ({
    entry: `src/bundlers/${name}.ts`,
    output: `${name}.cjs`,
    ...plugin,
  })),
];
