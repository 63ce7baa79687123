// Babel maps each helper to wherever the code before it came from.
import { transformSync } from "@babel/core";
import { expect, test } from "vitest";
import { makeProject, repo } from "../support/project.ts";
import { callsIn, recordRun } from "../support/record.ts";

const SOURCE = `import * as path from "node:path";
function join(name) { return path.join("a", name); }
class Box { size = 1; grow() { return { ...this, name: join("b") }; } }
async function load() {
  async function inner() { await new Box().grow(); }
  await inner();
  await inner();
}
async function fill() {
  await null;
  function last() { join("c"); }
  last();
}
async function* pages() { yield 1; }
load();
fill();
pages().next();
`;
const CALLS = { join: 3, "Box.grow": 2, load: 1, inner: 2, fill: 1, last: 1, pages: 1 };

async function callsFor(targets: string) {
  const { code } = transformSync(SOURCE, {
    cwd: repo,
    configFile: false,
    presets: [["@babel/preset-env", { targets }]],
    sourceFileName: "a.js",
    sourceMaps: "inline",
  })!;
  const project = makeProject({ "main.js": code! });
  await recordRun(project, ".tickflame", ["--no-sampler"]);
  return Object.fromEntries(Object.entries(callsIn(project)).map(([key, calls]) => [key.replace("a.js|", ""), calls]));
}

test.concurrent("Babel's helpers are not functions of the source", async () => {
  expect(await callsFor("node 6.5")).toEqual(CALLS);
});

test.concurrent("for ES5, neither they nor a state machine take a function's name", async () => {
  const calls = await callsFor("ie 11");
  expect(calls).toMatchObject(CALLS);
  expect(Object.keys(calls).join()).not.toMatch(/regenerator|Generator|defineProperty|join~/);
});
