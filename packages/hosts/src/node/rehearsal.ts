// `rehearsal.cjs`: records a tiny program in an empty folder, to fill the cache with the bytecode that a start needs.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { setVariables } from "@tickflame/run";
import { rehearseLoader } from "@tickflame/run/code-cache/fill";
import type * as Runtime from "@tickflame/runtime";
import { recorderCode } from "@tickflame/runtime/parts";

declare const __tickflame__: typeof Runtime;

const PROGRAM = {
  "required.cjs": "function work() { return 0; } work();",
  "imported.mjs": "export async function work() { await 0; } await work();",
  "main.mjs": 'import "./imported.mjs";',
};

for (const [name, text] of Object.entries(PROGRAM)) fs.writeFileSync(name, text, { flag: "wx" });
setVariables({ root: process.cwd() });
// A probe that was compiled at its first call would charge the program for that.
const store = rehearseLoader(path.join(__dirname, "register.cjs"), recorderCode("").filename);
createRequire(path.resolve("main.mjs"))("./required.cjs");
void import(pathToFileURL("main.mjs").href).then(() => {
  __tickflame__.flush();
  store();
});
