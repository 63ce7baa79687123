import fs from "node:fs";
import path from "node:path";
import { beforeAll, expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { makeProject, repo } from "../support/project.ts";
import { build } from "./build.ts";

const corpus = path.join(repo, "fixtures/corpus");
const files = fs.readdirSync(corpus, { recursive: true, encoding: "utf8" });
const cases = files.filter((file) => /\.[cm]?[jt]sx?$/.test(file) && files.includes(file.replace(/\w+$/, "expected")));
const project = makeProject();

beforeAll(async () => {
  fs.cpSync(corpus, project.path("src"), { recursive: true });
  await build(project);
});

test.concurrent.each(cases)("%s behaves the same from an instrumented copy", async (file) => {
  const [folder, name] = [path.dirname(file), path.basename(file)];
  // Some JavaScript cases print differently on later versions of Node.
  const expected =
    file.startsWith("js") && process.env.TICKFLAME_TEST_NODE
      ? (await project.node([name], { cwd: `src/${folder}` })).stdout
      : project.read(`src/${file.replace(/\w+$/, "expected")}`);
  const out = project.path("recordings", file);
  const options = { cwd: `build/${folder}`, env: { TICKFLAME_OUT: out } };
  const { status, stdout, stderr } = await project.node([name.replace(/tsx?$/, "js")], options);
  expect({ status, stdout }, stderr).toEqual({ status: 0, stdout: expected });
  if (fs.existsSync(out)) checkRecording(out);
});
