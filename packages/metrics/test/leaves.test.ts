import fs from "node:fs";
import path from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { repo } from "../../../test/support/project.ts";
import { collectMetrics, type Metrics, MONOMORPHIC, POLYMORPHIC } from "../src/index.ts";

const fixtures = path.join(repo, "fixtures/metrics");
const MARK = /\/\/ is:(.*)/;

describe.each(["leaves-ts", "leaves-js"])("%s", (name) => {
  const folder = path.join(fixtures, name);
  const read = (file: string) => fs.readFileSync(path.join(folder, file), "utf8");
  let metrics: Metrics;
  beforeAll(async () => void (metrics = await collectMetrics(folder, { root: folder })));

  test.each(fs.readdirSync(folder).filter((file) => MARK.test(read(file))))("%s", (file) => {
    const { functions } = metrics.files.find((each) => each.file === file)!;
    const sites = functions.flatMap((fn) => fn.sites).sort((a, b) => a.begin - b.begin || a.end - b.end);
    const judged = read(file)
      .split("\n")
      .map((text, index) => {
        const leaves = sites.filter(({ line }) => line === index + 1).map(({ metric }) => metric);
        return text.replace(MARK, `// is: ${leaves.join(", ")}`.trimEnd());
      });
    expect(judged.join("\n")).toBe(read(file));
  });
});

test.each([...MONOMORPHIC, ...POLYMORPHIC])("%s has a case and a near miss", (leaf) => {
  const text = fs.readFileSync(path.join(fixtures, "leaves-ts", `${leaf.replaceAll(" ", "-")}.ts`), "utf8");
  const lines = text.split("\n").flatMap((line) => MARK.exec(line)?.[1].trim() ?? []);
  expect(lines).toContain(leaf);
  expect(lines.filter((line) => !line.split(", ").includes(leaf))).not.toEqual([]);
});
