import type { Bundle } from "../../scripts/bundle.ts";

/** The loader runs inside other people's programs, so it shares no module with them that it can do without. */
const selfContained = { external: ["@ts-morph/common"] };
/** `require` and `import` both give the function, and so does a compiler's `require(...).default`. */
const plugin = {
  footer: { js: "module.exports = Object.assign(module.exports.default, { default: module.exports.default });" },
};

export const bundles: Bundle[] = [
  { entry: "src/node/register.ts", output: "register.cjs", options: selfContained },
  { entry: "src/old-node/hooks-thread.ts", output: "register-hooks.cjs", options: selfContained },
  { entry: "src/loader/compiler.ts", output: "register-compiler.cjs", options: selfContained },
  { entry: "src/jest/modules.ts", output: "jest-modules.cjs", options: selfContained },
  { entry: "src/jest/companion.ts", output: "jest-companion.cjs" },
  { entry: "src/vitest/setup.ts", output: "vitest-setup.mjs", options: { external: ["vitest"] } },
  { entry: "src/babel/plugin.ts", output: "babel.cjs", options: plugin },
  ...["vite", "rollup", "webpack", "esbuild"].map((name) => ({
    entry: `src/bundlers/${name}.ts`,
    output: `${name}.cjs`,
    options: plugin,
  })),
];
