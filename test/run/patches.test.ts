import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { type Occasion, type Patch, PATCHES } from "@tickflame/runtime/patches";
import { expect, test } from "vitest";
import { cli, makeProject, nodeBinary, repo } from "../support/project.ts";
import { instrument } from "../support/record.ts";

const version = execFileSync(nodeBinary, ["-p", "process.versions.node"], { encoding: "utf8" }).trim();
/** As the manual has it. */
const FIRST_SOUND: Record<number, string> = { 22: "22.22.3", 24: "24.11.1", 25: "25.1.0" };
const isOld = version.localeCompare(FIRST_SOUND[parseInt(version)] ?? "26", "en", { numeric: true }) < 0;
const HOOKS: Occasion[] = isOld ? ["loader", "oldNode"] : ["loader"];
const LOADER: Occasion[] = ["runtime", "recording", "instrumenting", ...HOOKS];
if (execFileSync(nodeBinary, ["-p", "!!module.constructor.registerHooks"]).includes("true")) LOADER.push("syncHooks");

const PROGRAM = `function work() { return require("../esm.mjs"); }\nwork();\nrequire("../watch.cjs").print();\n`;
const FILES = {
  "watch.cjs": fs.readFileSync(path.join(repo, "fixtures/patches/watch.cjs")),
  // It goes ahead of tickflame's own preload.
  "watched.sh": `NODE_OPTIONS="--require ./watch.cjs $NODE_OPTIONS" exec node "$@"`,
  "esm.mjs": `import "./imported.mjs";`,
  "imported.mjs": "",
  "src/main.cjs": PROGRAM,
  "src/mapped.cjs": `${PROGRAM}//# sourceMappingURL=mapped.cjs.map`,
  "src/server.cjs": `const http = require("node:http");
    const server = http.createServer((_, response) => response.end()).listen(0, "127.0.0.1", () => {
      http.get({ host: "127.0.0.1", port: server.address().port }, () => (require("./main.cjs"), process.exit()));
    });`,
  "ts/main.cts": PROGRAM,
  "ts/plugin.cjs": `require("tickflame/vite")().find(({ name }) => name === "tickflame:vitest").config({});
    require("../watch.cjs").print();`,
};
const WATCHED = ["sh", "watched.sh"];
const tickflame = (...args: string[]) => [nodeBinary, cli, ...args, "--", ...WATCHED];

/** What a command changes, less what Node and tsx change when they run `control` by themselves. */
async function changedBy(command: string[], control: string[], env = {}) {
  const project = makeProject(FILES);
  project.link("tickflame", "tsx");
  if (command.includes("build/main.cjs")) await instrument(project);
  async function changes([file, ...args]: string[], more = {}): Promise<string[]> {
    fs.rmSync(project.path("changed.json"), { force: true });
    const { stderr } = await project.run(file, args, { env: more });
    expect(project.exists("changed.json"), stderr).toBe(true);
    return JSON.parse(project.read("changed.json"));
  }
  const anyway = await changes([...WATCHED, ...control], "WATCH_ASSIGNMENTS" in env ? env : {});
  const without = (names: string[]) => [...new Set(names)].filter((name) => !anyway.includes(name)).sort();
  return { all: await changes(command, env), without };
}

const listed = (occasions: Occasion[], patches: Patch[] = PATCHES) =>
  patches.filter(({ when }) => when.some((one) => occasions.includes(one))).flatMap(({ targets }) => targets);

const JS = ["src/main.cjs"];
const TSX = ["--require", "tsx/cjs", "ts/main.cts"];
const SCENARIOS: { name: string; command: string[]; occasions: Occasion[]; control?: string[]; env?: object }[] = [
  { name: "a build", command: [...WATCHED, "build/main.cjs"], occasions: ["runtime", "recording"] },
  { name: "run", command: [...tickflame("run"), ...JS], occasions: LOADER },
  {
    name: "run --no-sampler",
    command: [...tickflame("run", "--no-sampler"), ...JS],
    occasions: LOADER,
  },
  { name: "run --clock sample", command: [...tickflame("run", "--clock", "sample"), ...JS], occasions: LOADER },
  { name: "run --copies", command: [...tickflame("run", "--copies"), ...JS], occasions: [...LOADER, "copies"] },
  {
    name: "run --requests",
    command: [...tickflame("run", "--requests"), "src/server.cjs"],
    control: ["src/server.cjs"],
    occasions: [...LOADER, "requests", "serving"],
  },
  { name: "run with a map", command: [...tickflame("run"), "src/mapped.cjs"], occasions: [...LOADER, "mappedFile"] },
  { name: "run with tsx", command: [...tickflame("run"), ...TSX], control: TSX, occasions: [...LOADER, "tsx"] },
  {
    name: "a lone TypeScript file",
    command: [nodeBinary, "--require", "./watch.cjs", "--require", "tickflame/register", "ts/main.cts"],
    // What `run` sets for such a file. Under `run` itself, nothing could load ahead of the loader.
    env: { TICKFLAME_TYPESCRIPT: "1", NODE_OPTIONS: "" },
    occasions: [...LOADER, "typescript"],
  },
  { name: "the Vitest plugin", command: [...WATCHED, "ts/plugin.cjs"], occasions: ["runtime", "testRunner"] },
  { name: "leaks", command: [...tickflame("leaks"), ...JS], occasions: ["leaks", ...HOOKS] },
];

test.for(SCENARIOS)("$name changes what the list says, and no more", async ({ command, control, occasions, env }) => {
  const { all, without } = await changedBy(command, control ?? JS, env);
  const lasting = PATCHES.filter(({ momentary }) => !momentary);
  expect(without(all)).toEqual(without(listed(occasions, lasting)));
});

test.for([
  ["run", JS, LOADER],
  ["run with tsx", TSX, [...LOADER, "tsx"]],
] as [string, string[], Occasion[]][])("what %s changes for a moment is listed too", async ([, args, occasions]) => {
  const { all, without } = await changedBy([...tickflame("run"), ...args], args, { WATCH_ASSIGNMENTS: "1" });
  expect(without(all)).toEqual(without(listed(occasions)));
});

test("every patch is made in one of the cases above", () => {
  const tried = new Set([...SCENARIOS.flatMap(({ occasions }) => occasions), "oldNode", "syncHooks"]);
  expect(PATCHES.flatMap(({ when }) => when).filter((occasion) => !tried.has(occasion))).toEqual([]);
});

test("the manual has a row for each patch, and no other", () => {
  const manual = fs.readFileSync(path.join(repo, "docs/limits.md"), "utf8");
  const section = manual.split("\n## ").find((text) => text.startsWith("What is patched in Node")) ?? "";
  const rows = section.match(/^\| `[^|]*/gm)?.map((cell) => cell.split("`").filter((_, index) => index % 2));
  expect(rows).toEqual(PATCHES.map(({ targets }) => targets));
});
