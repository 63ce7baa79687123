import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { checkProfile } from "../../../test/support/check-trace.ts";
import { makeProject, repo } from "../../../test/support/project.ts";
import { callsOf, functionNamed, outline } from "../../../test/support/record.ts";
import { readProfile } from "../src/index.ts";

function copyOfVersion1() {
  const run = makeProject().path("run");
  fs.cpSync(path.join(repo, "fixtures/journals/version-1/run"), run, { recursive: true });
  const stem = path
    .join(
      run,
      fs.readdirSync(run).find((name) => /-0-.*journal$/.test(name))!,
    )
    .replace(/\.journal$/, "");
  return { run, journal: `${stem}.journal`, snapshot: `${stem}.snapshot` };
}

const CALLS = { main: 1, fetchItem: 2, "Item.constructor": 2, send: 1, square: 3 };

describe("what was stored in format 1", () => {
  test("opens whole", () => {
    const profile = readProfile(copyOfVersion1().run);
    checkProfile(profile);
    expect(profile).toMatchObject({ complete: true, running: false, warnings: [], mode: "survey", clock: "exact" });
    expect(callsOf(profile)).toEqual(CALLS);
    expect(functionNamed(profile, "fetchItem")).toMatchObject({ file: "src/main.cjs", line: 6, resumes: 2 });
    expect(functionNamed(profile, "fetchItem").waitMs).toBeGreaterThan(10);
    expect(outline(profile, 1)).toEqual(["square", "square", "square"]);
    expect(profile.waits.map(({ line, count }) => [line, count])).toEqual([
      [6, 2],
      [8, 1],
    ]);
    expect(profile.copies).toMatchObject([{ kind: "structuredClone", objects: 3 }]);
    expect(profile.allocations).toMatchObject([{ name: "Item", count: 2 }]);
    const { spans, marks, copies } = profile.threads[0].readTimeline();
    expect([spans.length, marks[0].name, copies.length]).toEqual([3, "fetched", 1]);
  });

  test("an instrumented build runs on today's runtime", async () => {
    const project = makeProject({
      "main.cjs": fs.readFileSync(path.join(repo, "fixtures/journals/version-1/instrumented.cjs")),
    });
    project.link("tickflame");
    await project.node(["main.cjs"]);
    const profile = readProfile(project.path(".tickflame"));
    checkProfile(profile);
    expect([callsOf(profile), profile.allocations[0].count]).toEqual([CALLS, 2]);
  });
});

describe("a damaged run", () => {
  test("cut at any byte of a real journal still reports the rest, and never a wrong count", () => {
    const { run, journal } = copyOfVersion1();
    const whole = fs.readFileSync(journal);
    let mostFunctions = 0;
    for (let cut = 0; cut <= whole.length; cut += 4) {
      fs.writeFileSync(journal, whole.subarray(0, cut));
      const profile = readProfile(run);
      for (const thread of profile.threads) thread.readTimeline();
      expect(CALLS).toMatchObject(callsOf(profile));
      expect(profile.functions.length).toBeGreaterThanOrEqual(Math.max(mostFunctions, 1));
      mostFunctions = profile.functions.length;
      expect(profile.warnings.length > 0, `cut at ${cut}`).toBe(cut < whole.length);
    }
    expect(mostFunctions).toBe(5);
  });

  test.each([
    ["a foreign file", () => Buffer.from("PK\x03\x04 not ours at all"), /is not a tickflame journal/],
    ["a newer format", (bytes: Buffer) => bytes.fill(9, 8, 9), /format 9, from a newer tickflame.*Upgrade/],
  ])("with %s says so, and reports the other thread", (_, damage, message) => {
    const { run, journal } = copyOfVersion1();
    fs.writeFileSync(journal, damage(fs.readFileSync(journal)));
    const profile = readProfile(run);
    expect([callsOf(profile), profile.complete]).toEqual([{ square: 3 }, false]);
    expect(profile.warnings.join()).toMatch(message);
    expect(() => readProfile(journal)).toThrow(message);
  });

  test("with a torn snapshot says whose totals are missing", () => {
    const { run, snapshot } = copyOfVersion1();
    fs.truncateSync(snapshot, 100);
    expect(readProfile(run).warnings.join()).toMatch(/snapshot is truncated.*totals are missing/);
  });

  test("that is missing or empty is an error that says what to do", () => {
    const project = makeProject({ "empty/notes.txt": "" });
    expect(() => readProfile(project.path("absent"))).toThrow(/no recording at .*absent.*tickflame run/);
    expect(() => readProfile(project.path("empty"))).toThrow(/holds no recording/);
  });
});
