// TypeScript's declarations of the built-ins, which `metrics` and decorator metadata need.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";

/** Two thirds of their bytes are documentation. The copyright notice, which opens with `/*!`, stays. */
const NOTICE_OR_WASTE = /^(\/\*![^]*?\*\/)|^\s*(?:\/\*[^]*?\*\/\s*)*/gm;
/** A tenth of the rest is space beside punctuation. Comments, strings and templates keep theirs. */
const TEXT_OR_SPACE =
  /(\/\*![^]*?\*\/|\/\/.*\n|"[^"\n]*"|`[^`]*`)|(?<=[:,|&={>]) (?!\/)| (?=[|&={])|(?<=[;{])\r?\n(?!\/)/g;

export function copyLibFiles(to: string): void {
  const from = path.dirname(createRequire(import.meta.url).resolve("typescript"));
  for (const name of fs.readdirSync(from).filter((file) => /^lib\..*d\.ts$/.test(file))) {
    fs.writeFileSync(
      path.join(to, name),
      fs.readFileSync(path.join(from, name), "utf8").replace(NOTICE_OR_WASTE, "$1").replace(TEXT_OR_SPACE, "$1"),
    );
  }
}
