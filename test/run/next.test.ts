// The matrix has the real Next.js. These have the layout of its builds.
import { expect, test } from "vitest";
import { makeProject } from "../support/project.ts";

const SERVER = ".next/standalone/.next/server";
const RUNTIME = `${SERVER}/chunks/ssr/[turbopack]_runtime.js`;

test.concurrent.for([
  ["no maps", {}, [expect.stringMatching(/has no source maps.*cp -r \.next\/server\/chunks/)]],
  ["maps", { [`${RUNTIME}.map`]: `{ "version": 3, "sources": [], "mappings": "" }` }, []],
] as const)("a standalone build by Turbopack, with %s", async ([, maps, expected]) => {
  const project = makeProject({
    [`${SERVER}/next-font-manifest.json`]: "{}",
    [RUNTIME]: "function load() { return 1; } load();",
    ...maps,
  });
  const { stdout } = await project.tickflame(["run", "--json", "--no-sampler", RUNTIME]);
  expect(JSON.parse(stdout).warnings).toEqual(expected);
});
