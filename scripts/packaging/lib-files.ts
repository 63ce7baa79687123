// TypeScript's declarations of the built-ins, which `metrics` and decorator metadata need.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { gzipSync } from "node:zlib";

/** Two thirds of their bytes are documentation. The copyright notice, which opens with `/*!`, stays. */
const NOTICE_OR_WASTE = /^(\/\*![^]*?\*\/)|^\s*(?:\/\*[^]*?\*\/\s*)*/gm;

/** Follows the bundled compiler, which is `all`, so that it reads what `copyLibFiles` wrote beside it. */
export const READ_LIB_FILES: string = `const { readFile } = all.sys;
  all.sys.readFile = (file, encoding) => {
    const zipped = require("node:path").resolve(file) + ".gz";
    if (!zipped.startsWith(__dirname) || !all.sys.fileExists(zipped)) return readFile(file, encoding);
    return require("node:zlib").gunzipSync(require("node:fs").readFileSync(zipped)).toString();
  };`;

export function copyLibFiles(to: string): void {
  const from = path.dirname(createRequire(import.meta.url).resolve("typescript"));
  for (const name of fs.readdirSync(from).filter((file) => /^lib\..*d\.ts$/.test(file))) {
    const text = fs.readFileSync(path.join(from, name), "utf8").replace(NOTICE_OR_WASTE, "$1");
    fs.writeFileSync(path.join(to, `${name}.gz`), gzipSync(text));
  }
}
