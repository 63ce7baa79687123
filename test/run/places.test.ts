// Generated files, against V8 itself: each function calls a dependency's function of its own number, so the samples
// show whether its frame was taken for the right one.
import fs from "node:fs";
import { expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { makeProject, type Project } from "../support/project.ts";
import { instrument } from "../support/record.ts";
import { expectNoneOfOurs } from "../support/sampled-frames.ts";

const SEEDS = [1, 2, 3, 4, 5, 6];

function randomOf(seed: number) {
  let state = Math.imul(seed, 0x9e3779b1);
  return <Item>(...items: Item[]): Item => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return items[Math.floor((state / 2 ** 32) * items.length)];
  };
}

/** `F` is the name, `P` the parameters and `B` the body. A `~` may be a space, a comment or a line break. */
const KINDS = [
  "function~F~(P)~{B}~F();",
  "F();function F(P){B}",
  "async function~F(P){B;await 0}F();",
  "function~*~F~(P){B;yield}F().next();",
  "async function*F(P){B}F().next();",
  "const F=~function~(P){B};F();",
  "const F=~(P)=>~{B};F();",
  "const F=~a=>{B};F();",
  "const F=~a=>~W;F();",
  "const F=~()=>~(~W~);F();",
  "const F=~async (P)=>~W;F();",
  "const F=~async a=>{B};F();",
  "({~F~(P)~{B}}).F();",
  "({~async F(P){B}}).F();",
  "({~*~F(P){B}}).F().next();",
  "({~get~F~(~)~{B}}).F;",
  "({~set~F(~a){B}}).F=1;",
  '({~"F"~(P){B}}).F();',
  "({~F:~(P)=>{B}}).F();",
  "class F{~constructor~(P)~{B}}new F;",
  "class F extends Object{x=1;~constructor(P){super();B}}new F;",
  "new(class{~F=~(P)=>{B}})().F();",
  "(class{static~F=~a=>W}).F();",
  "(class{static~F(P){B}}).F();",
  "new(class{~#F(P){B}x=this.#F()});",
];

function generate(seed: number) {
  const pick = randomOf(seed);
  const lineBreak = pick("\n", "\r\n");
  const spaces = seed % 3 === 0 ? [" "] : [" ", " ", lineBreak, "/* é😀 */", "\t", `// 漢${lineBreak}`, "\u2028"];
  let count = 0;
  function statement(kind: string, depth: number): string {
    const id = count++;
    const parts = {
      "~": () => pick(...spaces),
      F: () => `f${id}é`,
      W: () => `work.w${id}()`,
      P: () => pick("", "a", " a, b ", "a = 1", "{ a } = {}", "...a", `${lineBreak}a = "😀"`, "a = () => 1"),
      B: () =>
        `${pick("", '"ü";')}work.w${id}();${depth < 2 && pick(true, false) ? statement(pick(...KINDS), depth + 1) : ""}`,
    };
    return kind.replace(/[~FWPB]/g, (letter) => parts[letter]());
  }
  const body = () => KINDS.map((kind) => statement(kind, 0)).join(pick(...spaces));
  const start = () => pick("", "\ufeff", `#!/usr/bin/env node${lineBreak}`);
  // Its function is called before its file has run.
  const early = `export ${statement("function F(P){B}", 2)}`;
  const files = {
    "src/main.mjs": `${start()}import work from "work";import "./cycle.mjs";import "./old.cjs";${early}${body()}`,
    "src/cycle.mjs": `${start()}import work from "work";import { f0é } from "./main.mjs";f0é();${body()}`,
    "src/old.cjs": `${start()}const work = require("work");${body()}`,
  };
  const workers = Array.from({ length: count }, (_, id) => `exports.w${id} = function w${id}() { spin(); };`);
  const spin = "function spin() { for (const end = performance.now() + 4; performance.now() < end; ); }";
  return { count, project: makeProject({ ...files, "node_modules/work/index.js": [spin, ...workers].join("\n") }) };
}

async function expectMatched(project: Project, count: number, entry: string) {
  const { status, stderr } = await project.tickflame(["run", "--clock", "sample", "--", "node", entry]);
  expect(status, stderr).toBe(0);
  const profile = checkRecording(project.path(".tickflame"));
  const frames = [...profile.functions, ...profile.sampled!];
  const { length, parent, functionId } = profile.threads[0].wholePaths;
  const seen = new Set<string>();
  for (let node = 1; node < length; node++) {
    const id = /^w(\d+)$/.exec(frames[functionId[node]].name)?.[1];
    if (id === undefined) continue;
    const caller = frames[functionId[parent[node]]];
    expect(caller, `the caller of w${id}`).toHaveProperty("calls");
    expect(caller.name.split(">").at(-1)).toContain(`f${id}é`);
    seen.add(id);
  }
  expect(seen.size).toBeGreaterThan(count / 2);
  expect(profile.sampled!.filter(({ name }) => /f\d+é/.test(name))).toEqual([]);
  expectNoneOfOurs(profile);
}

const textsIn = (project: Project, folder: string) =>
  (fs.readdirSync(project.path(folder), { recursive: true, withFileTypes: true }) as fs.Dirent[])
    .filter((entry) => entry.isFile())
    .map((entry) => fs.readFileSync(`${entry.parentPath}/${entry.name}`, "latin1"))
    .join("\n");

test.for(SEEDS)("the places that the loader works out are V8's, with seed %i", async (seed) => {
  const { project, count } = generate(seed);
  await expectMatched(project, count, "src/main.mjs");
  // Otherwise the functions were asked where they are, which the next test is for.
  const given = textsIn(project, "node_modules/.cache").match(/(?<=ranges:")[^"]*/g)!;
  const journal = textsIn(project, ".tickflame/runs");
  expect(given.map((ranges) => journal.includes(ranges))).toEqual([true, true, true]);
});

test.for(SEEDS.slice(0, 3))("the places that a build's functions tell are V8's, with seed %i", async (seed) => {
  const { project, count } = generate(seed);
  project.link("tickflame");
  await instrument(project);
  await expectMatched(project, count, "build/main.mjs");
});
