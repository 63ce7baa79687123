// A test262 file and the ways it asks to be run, as the suite's INTERPRETING.md describes them.
import fs from "node:fs";

export interface TestCase {
  file: string;
  variant: "sloppy" | "strict" | "module";
  source: string;
  /** Harness files, in order. */
  includes: string[];
  isAsync: boolean;
  /** The name of the error that the test must end with. */
  expectedError: string | undefined;
  /** That error must come before any code runs. */
  failsEarly: boolean;
}

function list(frontMatter: string, key: string): string[] {
  const match = new RegExp(`^${key}:\\s*(?:\\[([^\\]]*)\\]|((?:\\s*- .*)+))`, "m").exec(frontMatter);
  return (match?.[1] ?? match?.[2] ?? "")
    .split(/,|\s*- /)
    .map((item) => item.trim())
    .filter(Boolean);
}

export function readTestCases(file: string): TestCase[] {
  const source = fs.readFileSync(file, "utf8");
  const frontMatter = /\/\*---([^]*?)---\*\//.exec(source)?.[1] ?? "";
  const flags = list(frontMatter, "flags");
  const negative = /^negative:([^]*)/m.exec(frontMatter)?.[1] ?? "";
  const isAsync = flags.includes("async");
  const harness = ["assert.js", "sta.js", ...(isAsync ? ["doneprintHandle.js"] : []), ...list(frontMatter, "includes")];
  const shared = {
    file,
    includes: flags.includes("raw") ? [] : harness,
    isAsync,
    expectedError: /^\s+type: (\w+)/m.exec(negative)?.[1],
    failsEarly: /^\s+phase: parse/m.test(negative),
  };
  if (flags.includes("module")) return [{ ...shared, variant: "module", source }];
  const cases: TestCase[] = [];
  if (!flags.includes("onlyStrict")) cases.push({ ...shared, variant: "sloppy", source });
  if (!flags.includes("noStrict") && !flags.includes("raw")) {
    cases.push({ ...shared, variant: "strict", source: `"use strict";\n${source}` });
  }
  return cases;
}
