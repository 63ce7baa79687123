// Adds a version to fixtures/released: scripts/release/capture.ts FOLDER, where that version is installed.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { transformFileSync } from "@babel/core";
import { askActionKeys, askExports, askFlags, askJson, READINGS, tickflame } from "./questions.ts";

const released = path.resolve(import.meta.dirname, "../../fixtures/released");
const folder = path.resolve(process.argv[2]);
const requireInstalled = createRequire(path.join(folder, "index.js"));
const fixtures = path.join(released, requireInstalled("tickflame/package.json").version);
fs.mkdirSync(fixtures);
fs.cpSync(path.join(released, "app"), folder, { recursive: true });
process.chdir(folder);

function write(file: string, text: string): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
}

await tickflame(folder, "instrument src --out instrumented");
for (const name of fs.readdirSync("src")) {
  const filename = path.resolve("src", name);
  const { code } = requireInstalled("tickflame").transform(fs.readFileSync(filename, "utf8"), { filename });
  write(`transformed/${name}`, code);
  write(`babel/${name}`, transformFileSync(filename, { plugins: [requireInstalled("tickflame/babel")] })!.code!);
}

const FLAGS = {
  survey: "--copies --allocations Ticket,FreeTicket",
  narrowed: "--candidates recordings/survey/candidates.txt",
  count: "--count",
  sample: "--clock sample",
};
for (const [name, flags] of Object.entries(FLAGS)) {
  await tickflame(folder, `run --out recordings/${name} ${flags} -- node src/main.js`);
}
for (const made of ["instrumented", "transformed", "babel", "recordings"]) {
  fs.cpSync(made, path.join(fixtures, made), { recursive: true });
}

// The tests won't find the app where it was recorded, so neither may the release.
const moved = `${folder}-moved`;
fs.renameSync(folder, moved);
const answers: Record<string, object> = {};
for (const line of READINGS) answers[line] = await askJson(moved, line);
const surface = { flags: await askFlags(moved), exports: await askExports(moved), keys: await askActionKeys(moved) };
const lines = Object.entries(answers).map(([line, answer]) => `${JSON.stringify(line)}: ${JSON.stringify(answer)}`);
write(path.join(fixtures, "answers.json"), `{\n${lines.join(",\n")}\n}\n`);
write(path.join(fixtures, "surface.json"), `${JSON.stringify(surface, null, 1)}\n`);
// An output folder tells git to ignore it.
execFileSync("git", ["add", "--force", "."], { cwd: fixtures });
