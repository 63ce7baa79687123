import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { fileURLToPath } from "node:url";
import { callerOf } from "./caller.ts";

export const IN_TSX = /[\\/]tsx[\\/]dist[\\/]/;

/**
 * tsx reads CommonJS files itself, past every hook. Instrumenting what it reads, and not what it makes of that, keeps
 * the names that the source has, and leaves esbuild's helpers out of the recording.
 */
export function interceptTsxReads(rewrite: (source: string, filename: string) => string): void {
  const original = fs.readFileSync;
  fs.readFileSync = function readFileSync(this: unknown, file: unknown, ...rest: unknown[]): string {
    const text: string = Reflect.apply(original, this, [file, ...rest]);
    const filename = file instanceof URL && file.protocol === "file:" ? fileURLToPath(file) : file;
    const isSource = typeof filename === "string" && typeof text === "string" && /\.[cm]?[jt]sx?$/.test(filename);
    return isSource && IN_TSX.test(callerOf(readFileSync)) ? rewrite(text, filename) : text;
  } as typeof original;
  syncBuiltinESMExports();
}
