import path from "node:path";
import type { Profile } from "@tickflame/profile";
import { expect } from "vitest";
import { repo } from "./project.ts";

/** A loop in the function itself, which V8 therefore samples. The clock is read seldom, or it would get the samples. */
export const BUSY = "for (let end = Date.now() + 40, n = 0; ++n % 9999 || Date.now() < end; );";

/** Each function is on a line of its own, and a comment says what the profile must make of it. */
export const MIXED_TYPESCRIPT = `interface Shape {
  sides: number;
}

type Count = number;

export function probed(shape: Shape): Count { ${BUSY} return shape.sides; }

/* tickflame ignore next */
export function ignoredFunction(shape: Shape): Count { ${BUSY} return shape.sides; }
/* tickflame ignore next */
export const ignoredArrow = (count: Count): Count => { ${BUSY} return count; };

export class Box {
  constructor() { ${BUSY} }
  async open(count: Count) { await count; ${BUSY} }
  /* tickflame ignore next */
  ignoredMethod(count: Count) { ${BUSY} }
}
${BUSY}
export async function all() {
  probed({ sides: 1 }); ignoredFunction({ sides: 2 }); ignoredArrow(3);
  const box = new Box(); box.ignoredMethod(4); await box.open(5);
}
`;

export const IGNORED = ["ignoredFunction:10", "ignoredArrow:12", "ignoredMethod:18"];

/** What ran without probes in a file, as `name:line`. */
export const sampledIn = ({ sampled }: Profile, file: string) =>
  sampled!.filter((fn) => fn.file === file).map(({ name, line }) => `${name}:${line}`);

export function expectNoneOfOurs({ sampled, root }: Profile) {
  // A tool's own regular expression may hold the project's folder, whose name starts as ours does.
  const withoutRoot = (name: string) => name.replaceAll(path.basename(root!), "");
  const isOurs = ({ file, name }) =>
    path.resolve(root!, file).startsWith(path.join(repo, "dist/")) ||
    /^tickflame|(?:^|\/)tickflame-runtime\/|^cov_|^RegExp: .*tickflame/m.test(`${file}\n${withoutRoot(name)}`);
  expect(sampled!.filter(isOurs).map(({ file, name }) => `${file}|${name}`)).toEqual([]);
}

/** For `MIXED_TYPESCRIPT` in `file`: each function is there once, where it was written. */
export function expectJoined(profile: Profile, file: string) {
  const probed = profile.functions.filter((fn) => fn.file === file && fn.name !== "all");
  expect(probed.map(({ line }) => line).sort()).toEqual([15, 16, 7]);
  // Only samples can give this.
  for (const { name, longestRunMs } of probed) expect(longestRunMs, name).toBeGreaterThan(0);
  // A compiler's own helpers have no line.
  const placed = sampledIn(profile, file).filter((text) => !text.endsWith(":null"));
  expect(placed.sort()).toEqual(["(top):1", ...IGNORED].sort());
  expectNoneOfOurs(profile);
}
