import type { Bundle } from "../../scripts/bundle.ts";

/** The loader runs inside other people's programs, so it shares no module with them that it can do without. */
const selfContained = { external: ["@ts-morph/common"] };

export const bundles: Bundle[] = [
  { entry: "src/build/worker.ts", output: "instrument-worker.cjs" },
  { entry: "src/hosts/node/register.ts", output: "register.cjs", options: selfContained },
  { entry: "src/hosts/node/hooks-thread.ts", output: "register-hooks.cjs", options: selfContained },
  { entry: "src/hosts/node/compiler.ts", output: "register-compiler.cjs", options: selfContained },
  {
    entry: "src/hosts/babel.ts",
    output: "babel.cjs",
    options: { footer: { js: "module.exports = module.exports.default;" } },
  },
];
