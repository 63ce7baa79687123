import { diffProfiles, type Profile } from "@tickflame/profile";
import { beforeAll, expect, test } from "vitest";
import { text } from "../support/output.ts";
import { makeProject } from "../support/project.ts";
import { recordRun } from "../support/record.ts";

/** Each callback is called as often as the number after it says. */
const APP = `const repeat = (label, ...rest) => { for (let n = rest.pop(); n > 0; n--) for (const fn of rest) fn(); };
const app = { get: repeat, post: repeat, on: repeat }, describe = repeat, it = repeat;
function hash() { return 0; } for (let n = 0; n < 100000; n++) hash();`;

const route = (
  method: string,
  path: string,
  calls: number,
  items = 1,
): string => `app.${method}("${path}", () => 0, () => {
  const format = () => 0;
  Array(${items}).fill().map(() => format());
}, ${calls});`;
const suite = (title: string, calls: number): string => `describe("${title}", () => {
  it("works", () => 0, ${calls});
}, 1);`;
const PARTS = [
  route("get", "/health", 1),
  route("get", "/users", 50, 7),
  route("post", "/users", 3),
  `app.on("data", () => 0, 2);`,
  `app.on("data", () => 0, 90);`,
  suite("cart", 4),
  suite("shop", 40),
];
const VERSIONS = {
  before: PARTS,
  reordered: PARTS.toReversed(),
  grown: [route("get", "/new", 9), ...PARTS.with(1, route("get", "/users", 50, 14)).with(6, suite("store", 80))],
  renamed: PARTS.with(0, route("get", "/ping", 30)),
};

const project = makeProject();
const runs = {} as Record<keyof typeof VERSIONS, Profile>;
const gate = (before: Profile, after: Profile) => diffProfiles(before, after, { maxCallsIncrease: 5 });

beforeAll(async () => {
  for (const version of Object.keys(VERSIONS) as (keyof typeof VERSIONS)[]) {
    project.write({ "main.js": [APP, ...VERSIONS[version]].join("\n") });
    runs[version] = await recordRun(project, version, ["--count"]);
  }
});

test("routes, listeners and tests that change places change nothing", () => {
  const { functions, warnings } = gate(runs.before, runs.reordered);
  expect([functions.filter(({ status }) => status !== "same"), warnings]).toEqual([[], []]);
  expect(functions).toHaveLength(runs.before.functions.length);
  expect(functions).toContainEqual(
    expect.objectContaining({ name: "(top)>app.get~4", nameBefore: "(top)>app.get~2", label: "/health" }),
  );
});

test("growth is found inside a route that has moved, and in a test whose suite was renamed", async () => {
  const grown = gate(runs.before, runs.grown).regressions.filter(({ name }) => name !== "repeat");
  expect(grown.map(({ name, before, after }) => [name, before?.calls, after?.calls]).sort()).toEqual([
    ["(top)>app.get>map~3", 350, 700],
    ["(top)>describe>it~2", 40, 80],
    ["format~3", 350, 700],
  ]);
  expect(await text(project, "diff", "before", "grown")).toMatch(/40 +80 +\+100\.0% +\(top\)>describe>it~2 "works"/);
});

test("a changed label is one function gone and one new", () => {
  const { functions, regressions } = gate(runs.before, runs.renamed);
  const statusOf = (label: string) => functions.filter((fn) => fn.label === label).map(({ status }) => status);
  expect([statusOf("/health"), statusOf("/ping"), regressions]).toEqual([["gone", "gone"], ["new", "new"], []]);
});

test("a narrowed run is matched by the labels that it has", () => {
  const functions = runs.reordered.functions.filter(({ label }) => label === "/users");
  const diff = gate(runs.before, { ...runs.reordered, mode: "narrowed", functions, idleFunctions: [] });
  expect(diff.functions.map(({ status }) => status)).toEqual(["same", "same", "same", "same"]);
});

test("a run without labels is matched by name, with a warning where that may mislead", () => {
  const old = { ...runs.before, path: "old", functions: runs.before.functions.map((fn) => ({ ...fn, label: null })) };
  expect(gate(old, runs.before)).toMatchObject({ regressions: [], warnings: [] });
  expect(gate(old, runs.reordered).warnings).toEqual([expect.stringContaining("The first run has no labels")]);
});
