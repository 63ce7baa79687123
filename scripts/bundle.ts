import type { BuildOptions } from "esbuild";

/** One file of `dist/`. A package lists its own in `packages/NAME/bundles.ts`. */
export interface Bundle {
  /** From the package's folder. */
  entry: string;
  /** From `dist/`. A `.cjs` file is CommonJS and a `.mjs` file is an ES module, unless `options` says otherwise. */
  output: string;
  /** Gets a shebang and the executable bit. */
  bin?: boolean;
  options?: BuildOptions;
}
