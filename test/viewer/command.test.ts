import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { Profile } from "@tickflame/profile";
import { readSources } from "@tickflame/viewer";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { makeProject, type Project } from "../support/project.ts";
import { eventually, shop, writeView } from "../support/view.ts";
import { recordFiles, recordRun } from "../support/record.ts";

const MARKER = "the-marker-of-this-source";
let project: Project;
let profile: Profile;
beforeAll(async () => void ({ project, profile } = await recordFiles({ "src/shop.ts": shop })));

/** The profile as if it had been recorded in `root`, with one function in each of `files`. */
function claiming(root: string, files: string[]): Profile {
  const functions = files.map((file) => ({ ...profile.functions[0], file, name: "a.b", line: 1, endLine: 1 }));
  return { ...profile, root, functions, idleFunctions: [], sampled: null, modules: null };
}

test("the page goes in the output folder, and holds the source but not where the project is", async () => {
  const { file, html, stderr } = await writeView(project);
  expect(file).toBe(project.path(".tickflame/view.html"));
  expect(html).toContain(MARKER);
  expect(html).not.toContain(project.dir);
  expect(stderr).toContain(`the source of 1 file from ${project.dir}`);
  expect(stderr).not.toContain("changed");
});

test("a path in the command is given from the root, so the page doesn't hold it", async () => {
  await recordRun(project, "absolute", [], [project.path("src/shop.ts")]);
  expect((await writeView(project, ["absolute"])).html).not.toContain(project.dir);
});

test("--no-source leaves the source out, --out makes its folder, and --json names the file", async () => {
  const { stdout } = await project.tickflame([
    "view",
    profile.path,
    "--no-open",
    "--no-source",
    "--json",
    "--out",
    "a b/c.html",
  ]);
  const html = project.read("a b/c.html");
  expect(JSON.parse(stdout)).toEqual({ format: 1, file: project.path("a b/c.html"), bytes: Buffer.byteLength(html) });
  expect(html).not.toContain(MARKER);
  expect(html).not.toContain('id="source-');
});

test("--root reads the source from another folder", async () => {
  const moved = makeProject({ "src/shop.ts": `${shop}// moved here` });
  const { html, stderr } = await writeView(project, ["--root", moved.dir]);
  expect(html).toContain("// moved here");
  expect(stderr).toContain("src/shop.ts may have changed");
});

test.each([
  [["--root", "nowhere"], "--root nowhere is not a folder"],
  [["--out", "src"], 'Couldn\'t write the page to "src"'],
  [["no-such-run"], "no-such-run"],
])("view %j is refused", async (args, message) => {
  const { status, stderr } = await project.tickflame(["view", "--no-open", ...args]);
  expect(stderr).toContain(message);
  expect(status).toBe(2);
});

test.skipIf(process.platform === "win32")("the browser gets the page's path as one argument", async () => {
  project.write({ "browser.sh": '#!/bin/sh\nprintf %s "$1" > opened.txt\n' });
  fs.chmodSync(project.path("browser.sh"), 0o755);
  const view = (BROWSER: string) => project.tickflame(["view", "--out", "$HOME & co.html"], { env: { BROWSER } });
  expect(await view("./no-such-browser")).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("Open the file"),
  });
  expect((await view("./browser.sh")).stderr).toContain("Opening it");
  await eventually(async () => project.read("opened.txt")).toBe(project.path("$HOME & co.html"));
});

test("a recording can name only source files inside its root", () => {
  const home = makeProject({
    "outside.js": "",
    "app-2/neighbour.js": "",
    "app/.env": "KEY=1",
    "app/keys.json": "{}",
    "app/id_rsa": "",
    "app/folder.js/inner.js": "",
    "app/..dots.js": "",
    "app/bin/tool": "#!/usr/bin/env node\n",
  });
  fs.symlinkSync(home.path("outside.js"), home.path("app/link.js"));
  fs.symlinkSync(home.path("app/keys.json"), home.path("app/disguised.js"));
  fs.symlinkSync(home.path("app-2"), home.path("app/linked"));
  const outside = ["../outside.js", home.path("outside.js"), "../app-2/neighbour.js", "link.js", "linked/neighbour.js"];
  const notSource = [".env", "keys.json", "id_rsa", "folder.js", "disguised.js"];
  const { found, absent } = readSources(
    claiming(home.path("app"), [...outside, ...notSource, "..dots.js", "bin/tool"]),
  );
  expect(found.map(({ file }) => file)).toEqual(["..dots.js", "bin/tool"]);
  expect(absent).toEqual([
    ...outside.map((file) => ({ file, absent: "the file is outside the project root" })),
    ...notSource.map((file) => ({ file, absent: "the file isn't JavaScript or TypeScript" })),
  ]);
});

test("a recording can't widen its root to the home folder or above", () => {
  const home = makeProject({ "private.js": "" });
  vi.spyOn(os, "homedir").mockReturnValue(home.dir);
  onTestFinished(() => void vi.restoreAllMocks());
  expect(readSources(claiming(home.dir, ["private.js"])).found).toEqual([]);
  expect(readSources(claiming(path.dirname(home.dir), [`${path.basename(home.dir)}/private.js`])).found).toEqual([]);
  expect(readSources(claiming(home.dir, ["private.js"]), home.dir).found).toHaveLength(1);
});

test.each([
  ["the same text, saved again", shop, "newer"],
  ["a byte order mark and CRLF", `\ufeff${shop.replaceAll("\n", "\r\n")}`, "newer"],
  ["a line added at the top", `\n${shop}`, "moved"],
  ["the end cut off", shop.slice(0, 300), "moved"],
])("a file with %s", (_, text, change) => {
  const { dir } = makeProject({ "src/shop.ts": text });
  expect(readSources(profile, dir).found[0].change).toBe(change);
});

test("a file that changed between the build and the run is noticed, though it is older than the run", () => {
  const stale = makeProject({ "src/shop.ts": `\n\n${shop}` });
  fs.utimesSync(stale.path("src/shop.ts"), 1, 1);
  expect(readSources(profile, stale.dir).found[0].change).toBe("moved");
});
