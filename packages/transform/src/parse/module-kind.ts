import fs from "node:fs";
import path from "node:path";

/** `script` and `commonjs` mean the same: a file that has `require`, and is sloppy unless it says otherwise. */
export type SourceType = "module" | "script" | "commonjs";

export function typeByExtension(filename: string): SourceType | undefined {
  if (/\.m[jt]sx?$/.test(filename)) return "module";
  return /\.c[jt]sx?$/.test(filename) ? "commonjs" : undefined;
}

/** Whether the nearest `package.json` says `"type": "module"`. */
export function isInModulePackage(filename: string): boolean {
  for (let folder = path.dirname(filename); ; folder = path.dirname(folder)) {
    const manifest = path.join(folder, "package.json");
    if (fs.existsSync(manifest)) {
      try {
        return JSON.parse(new TextDecoder().decode(fs.readFileSync(manifest))).type === "module";
      } catch {
        // Node refuses to run a file under a broken manifest, and says why.
        return false;
      }
    }
    if (folder === path.dirname(folder) || path.basename(folder) === "node_modules") return false;
  }
}
