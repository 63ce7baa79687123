// Instrumenting from cold, against istanbul: each variant is a new process that loads its tool and writes the output.
import fs from "node:fs";
import path from "node:path";
import { printMeasured, runPaired, type Variant } from "../paired.ts";
import type { SuiteContext } from "../suite.ts";

const READ_FILES = `
const fs = require("node:fs"), path = require("node:path");
const files = JSON.parse(fs.readFileSync("files.json", "utf8"));
const each = (instrument) => files.forEach((file, index) => {
  const filename = path.resolve(index + path.extname(file));
  const { code, map } = instrument(fs.readFileSync(file, "utf8"), filename);
  fs.writeFileSync("out/" + index + ".js", code);
  fs.writeFileSync("out/" + index + ".js.map", JSON.stringify(map));
});
const load = require("node:module").createRequire(process.argv[2] + "/");`;

const TOOLS: Record<string, string> = {
  "tickflame transform()": `
    const { transform } = load("tickflame");
    each((code, filename) => transform(code, { filename, inputSourceMap: false }));`,
  "istanbul-lib-instrument": `
    const options = { produceSourceMap: true, autoWrap: true };
    const instrumenter = load("istanbul-lib-instrument").createInstrumenter(options);
    each((code, filename) => ({ code: instrumenter.instrumentSync(code, filename), map: instrumenter.lastSourceMap() }));`,
};

function scriptsIn(folder: string): string[] {
  const files = fs.readdirSync(folder, { recursive: true, encoding: "utf8" });
  return files.filter((file) => file.endsWith(".js")).map((file) => path.join(folder, file));
}

export function run({ repo, scratch, rounds }: SuiteContext): void {
  const installed = (file: string): string => path.join(repo, "node_modules", file);
  function prepare(): void {
    fs.rmSync(path.join(scratch, "out"), { recursive: true, force: true });
    fs.mkdirSync(path.join(scratch, "out"));
  }
  const workloads = [
    {
      title: "yaml and @babel/traverse",
      files: ["yaml/dist", "@babel/traverse/lib"].map(installed).flatMap(scriptsIn),
      maxRounds: rounds,
    },
    // istanbul takes most of a minute over this one.
    { title: "typescript.js", files: [installed("typescript/lib/typescript.js")], maxRounds: 1 },
  ];
  for (const { title, files, maxRounds } of workloads) {
    fs.writeFileSync(path.join(scratch, "files.json"), JSON.stringify(files));
    const variants = Object.entries(TOOLS).map(([name, script], index): Variant => {
      fs.writeFileSync(path.join(scratch, `tool-${index}.cjs`), READ_FILES + script);
      return {
        name,
        args: [`tool-${index}.cjs`, repo],
        cwd: scratch,
        prepare,
        maxRounds: index === 0 ? rounds : maxRounds,
      };
    });
    const megabytes = files.reduce((sum, file) => sum + fs.statSync(file).size, 0) / 2 ** 20;
    const size = `${files.length === 1 ? "" : `${files.length} files, `}${megabytes.toFixed(1)} MB`;
    printMeasured(`Instrumenting ${title} (${size}), cold, with source maps`, runPaired(variants, rounds));
  }
}
