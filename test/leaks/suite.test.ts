import fs from "node:fs";
import path from "node:path";
import { test } from "vitest";
import { makeProject, nodeBinary, repo } from "../support/project.ts";

// Snapshots are what costs time, and a warm-up that is given takes hardly any. LEAKS_FULL=1 runs with the defaults.
const isFull = process.env.LEAKS_FULL === "1";
const FLAGS = { leaking: ["--warmup", "1", "--iterations", "8"], healthy: ["--warmup", "14", "--iterations", "8"] };
/** Its array outgrows its first store at the 18th entry. */
const LONGER = { "array-of-numbers.cjs": ["--warmup", "13", "--iterations", "8"] };

for (const kind of ["leaking", "healthy"] as const) {
  const folder = path.join(repo, "fixtures/leaks", kind);
  test.concurrent.for(fs.readdirSync(folder))(`${kind}: %s`, async (name, { expect }) => {
    const source = fs.readFileSync(path.join(folder, name), "utf8");
    const project = makeProject({ [name]: source });
    const flags = isFull ? [] : (LONGER[name] ?? FLAGS[kind]);
    const command = isFull ? [name] : [nodeBinary, "--random-seed=1", name];
    const { status, stdout, stderr } = await project.tickflame(["leaks", "--json", ...flags, "--", ...command]);
    expect(status, stderr + stdout).toBe(kind === "leaking" ? 1 : 0);
    const expected = kind === "leaking" ? /^\/\/ Leaks: (.*)/.exec(source)![1].split(", ") : [];
    expect(JSON.parse(stdout).leaks.map((leak) => leak.name)).toEqual(expected);
  });
}
