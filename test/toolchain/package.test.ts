import path from "node:path";
import { gzipSync } from "node:zlib";
import { readProfile } from "@tickflame/run";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { packedTarball } from "../support/packed.ts";
import { makeProject, repo } from "../support/project.ts";
import { callsOf, record } from "../support/record.ts";
import { packedProject, succeed } from "./example.ts";

test.each([
  ["publint", "--strict"],
  ["attw", "--no-definitely-typed"],
])("%s passes on the tarball", async (tool, flag) => {
  const bin = path.join(repo, "node_modules/.bin", tool);
  await succeed(makeProject().node([bin, await packedTarball(), flag]));
});

test.each([
  ["import", 'export * from "tickflame/runtime";'],
  ["require", 'module.exports = require("tickflame/runtime");'],
])("a page's %s of the runtime is under 8 KB gzipped, with nothing of Node", async (_, contents) => {
  const project = await packedProject({}, []);
  const stdin = { contents, resolveDir: project.dir };
  const [bundle] = buildSync({ stdin, bundle: true, minify: true, format: "esm", write: false }).outputFiles;
  expect(bundle.text).toContain("saveRecording");
  expect(bundle.text).not.toMatch(/node:|\bprocess\b|\brequire\(/);
  expect(gzipSync(bundle.contents).length).toBeLessThan(8000);
});

test("saveRecording gives a thread's recording so far on Node too", async () => {
  const { project, profile } = await record(`function work() { return 1; }
    work();
    require("tickflame/runtime").saveRecording("early.tickflame");
    work();`);
  expect(callsOf(readProfile(project.path("early.tickflame")))).toEqual({ work: 1 });
  expect(callsOf(profile)).toEqual({ work: 2 });
});
