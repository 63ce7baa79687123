import type { BuildOptions } from "esbuild";

/** One file of `dist/`. A package lists its own in `packages/NAME/bundles.ts`. */
export interface Bundle {
  /** From the package's folder. */
  entry: string;
  /** From `dist/`. A `.cjs` file is CommonJS and a `.mjs` file is an ES module, unless `options` says otherwise. */
  output: string;
  /** Gets a shebang and the executable bit. */
  bin?: boolean;
  /**
   * For entries that are mostly the same code: the file beside `output` that holds them all, with each one's default
   * export. `output` only takes its own from there, and nothing of the others runs.
   */
  within?: string;
  /**
   * Source files that are imported lazily and are kept out of `output`, so that it starts sooner: each file beside it
   * that holds some, and their paths from the package's folder.
   */
  apart?: { holder: string; entries: string[] }[];
  options?: BuildOptions;
}

/** Reading and parsing a bundle is a part of every start. Names stay, for stack traces. */
export const compact: BuildOptions = { minifyWhitespace: true, minifySyntax: true, lineLimit: 200 };
/** For code that is large, and whose functions no program can see. */
export const nameless: BuildOptions = { ...compact, minifyIdentifiers: true };
