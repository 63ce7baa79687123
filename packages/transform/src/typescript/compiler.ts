import type * as Common from "@ts-morph/common";

/** TypeScript and its lib files. Loading them takes longer than most runs, so it waits until a file needs them. */
export function loadCompiler(): typeof Common {
  return require("@ts-morph/common");
}
