// The licence notices of all third-party code that ended up in a bundle.
import fs from "node:fs";
import path from "node:path";
import type { Metafile } from "esbuild";
import { root } from "./code.ts";

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const LEGAL_FILE = /^(?:licen[cs]e|copying|notice|third-?party)/i;

function bundledPackages(metafiles: Metafile[]): string[] {
  const inputs = metafiles.flatMap(({ outputs }) => Object.values(outputs).flatMap((it) => Object.entries(it.inputs)));
  const used = inputs.filter(([, { bytesInOutput }]) => bytesInOutput > 0);
  return [...new Set(used.flatMap(([file]) => PACKAGE_FOLDER.exec(file)?.[0] ?? []))];
}

function noticeOf(folder: string): string {
  const read = (file: string): string => fs.readFileSync(path.join(root, folder, file), "utf8").trim();
  const { name, version } = JSON.parse(read("package.json"));
  const files = fs.readdirSync(path.join(root, folder)).filter((file) => LEGAL_FILE.test(file));
  if (files.length === 0)
    throw new Error(`${folder} has no licence file, so it cannot be bundled. Use another package.`);
  return [`${name} ${version}`, ...files.sort().map(read)].join("\n\n");
}

export function formatNotices(metafiles: Metafile[]): string {
  const opening = "The files in this folder include code from the packages below, which is minified or shortened here.";
  return `${[opening, ...bundledPackages(metafiles).map(noticeOf).sort()].join(`\n\n${"=".repeat(100)}\n`)}\n`;
}
