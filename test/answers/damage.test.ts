import fs from "node:fs";
import path from "node:path";
import { callTree, makeReport, type Profile, TickflameError } from "@tickflame/profile";
import { EXPORT_FORMATS, prepareExport } from "@tickflame/profile/export";
import { readProfile } from "@tickflame/run";
import { expect, test } from "vitest";
import { makeProject, repo } from "../support/project.ts";

function copyOfFixture(version: number) {
  const project = makeProject();
  fs.cpSync(path.join(repo, `fixtures/journals/version-${version}/run`), project.path("run"), { recursive: true });
  const files = fs.readdirSync(project.path("run")).filter((name) => /-0-.*\.(?:journal|snapshot)$/.test(name));
  return { project, run: project.path("run"), files: files.map((name) => project.path("run", name)) };
}

/** Flips one bit of every few bytes in turn, and calls `look` for each. */
function flipThrough(files: string[], look: (where: string) => void) {
  for (const file of files) {
    const bytes = fs.readFileSync(file);
    const descriptor = fs.openSync(file, "r+");
    for (let at = 0; at < bytes.length; at += 3) {
      fs.writeSync(descriptor, Uint8Array.of(bytes[at] ^ (1 << (at % 7))), 0, 1, at);
      look(`byte ${at} of ${path.basename(file)}`);
      fs.writeSync(descriptor, bytes, at, 1, at);
    }
    fs.closeSync(descriptor);
  }
}

function useEverything(profile: Profile) {
  makeReport(profile, { by: "file" });
  callTree(profile, { bottomUp: true });
  for (const format of EXPORT_FORMATS) prepareExport(profile, format, false)(() => {});
}

test("a flipped bit in format 2 is told, and never changes a count or a time", () => {
  const { run, files } = copyOfFixture(2);
  const whole = readProfile(run);
  expect([whole.warnings, whole.functions.length]).toEqual([[], 5]);
  let kept = 0;
  flipThrough(files, (where) => {
    const profile = readProfile(run);
    useEverything(profile);
    // The last four bytes of a file's header mean nothing.
    if (!/^byte 1[25] /.test(where)) {
      expect([profile.complete, profile.warnings.length > 0], where).toEqual([false, true]);
    }
    for (const { name, calls, totalMs } of profile.functions) {
      const truth = whole.functions.find((fn) => fn.name === name)!;
      expect([calls, totalMs ?? truth.totalMs], where).toEqual([truth.calls, truth.totalMs]);
    }
    if (profile.functions.length === 5) kept++;
  });
  expect(kept).toBeGreaterThan(400);
});

test("a flipped bit in format 1, which has no checksums, never gives a raw error", () => {
  const { run, files } = copyOfFixture(1);
  let told = 0;
  flipThrough(files, (where) => {
    try {
      const profile = readProfile(run);
      useEverything(profile);
      if (profile.warnings.length > 0) told++;
    } catch (error) {
      expect(error, `${where}: ${error.stack}`).toBeInstanceOf(TickflameError);
    }
  });
  expect(told).toBeGreaterThan(100);
});

test("report names the damaged file and the place, and shows what is whole", async () => {
  const { project, files } = copyOfFixture(2);
  const journal = files.find((file) => file.endsWith(".journal"))!;
  const bytes = fs.readFileSync(journal);
  bytes[bytes.indexOf("fetched")] ^= 1;
  fs.writeFileSync(journal, bytes);
  const { status, stdout, stderr } = await project.tickflame(["report", "run"]);
  expect(stderr).toMatch(/\.journal is damaged in 1 place, from byte [\d,]+; what is whole is reported/);
  expect([status, stdout]).toEqual([0, expect.stringMatching(/incomplete[^]*fetchItem/)]);
});
