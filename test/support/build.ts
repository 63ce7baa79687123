import { execFileSync } from "node:child_process";
import path from "node:path";

/** Tests run the built package, so it is built once before them. */
export function setup() {
  execFileSync(process.execPath, ["--import", "tsx", "scripts/build.ts"], {
    cwd: path.resolve(import.meta.dirname, "../.."),
    stdio: "inherit",
  });
}
