// `instrument` on large trees: what the cache saves, and how the time grows with the number of files.
import fs from "node:fs";
import path from "node:path";
import { printMeasured, runOnce, runPaired } from "../paired.ts";
import type { Variant } from "../paired.ts";
import type { SuiteContext } from "../suite.ts";

const FILES_PER_FOLDER = 20;

/** A module of about 1.5 kB and twelve functions, which imports the one before it in its folder. */
function moduleText(index: number, typed: boolean): string {
  const type = (name: string): string => (typed ? `: ${name}` : "");
  const previous = index % FILES_PER_FOLDER === 0 ? "" : `import { Table${index - 1} } from "./m${index - 1}.js";\n`;
  const parts = [0, 1, 2].map(
    (part) => `
export async function load${part}(rows${type("number[]")}, limit = ${index}) {
  const kept = rows.filter((row) => row % ${part + 2} === 0).map((row) => ({ row, label: \`row \${row}\` }));
  for (const { row, label } of kept) {
    if (row > limit) throw new RangeError(label + " is over the limit");
    await Promise.resolve(row);
  }
  return kept.length;
}
`,
  );
  return `${previous}
export class Table${index} ${previous && `extends Table${index - 1} `}{
  #rows${type("number[]")} = [];
  add(row${type("number")}) { this.#rows.push(row); return this; }
  total() { return this.#rows.reduce((sum, row) => sum + row, 0); }
}
${parts.join("")}`;
}

export function run({ cli, scratch, rounds }: SuiteContext): void {
  function tree(count: number, extension: "js" | "ts"): string {
    const cwd = path.join(scratch, `${extension}-${count}`);
    for (let index = 0; index < count; index++) {
      const folder = path.join(cwd, "src", `part${Math.floor(index / FILES_PER_FOLDER)}`);
      fs.mkdirSync(folder, { recursive: true });
      fs.writeFileSync(path.join(folder, `m${index}.${extension}`), moduleText(index, extension === "ts"));
    }
    fs.writeFileSync(path.join(cwd, "package.json"), '{ "type": "module" }');
    fs.writeFileSync(path.join(cwd, "package-lock.json"), "{}");
    if (extension === "ts") fs.writeFileSync(path.join(cwd, "tsconfig.json"), "{}");
    return cwd;
  }
  const command = (name: string, cwd: string, out: string): Variant => ({
    name,
    cwd,
    args: [cli, "instrument", "src", "--out", out],
  });
  const first = (name: string, cwd: string): Variant => ({
    ...command(name, cwd, "first"),
    prepare: () => fs.rmSync(path.join(cwd, "first"), { recursive: true, force: true }),
  });

  // Compiling takes several times as long as instrumenting, so the TypeScript tree is smaller.
  for (const [extension, count] of [
    ["js", 2000],
    ["ts", 400],
  ] as const) {
    const [small, large] = [tree(count / 10, extension), tree(count, extension)];
    const second = command(`${count} files again, unchanged`, large, "second");
    runOnce(second);
    const measured = runPaired([first(`${count} files`, large), second, first(`${count / 10} files`, small)], rounds);
    printMeasured(extension === "js" ? "JavaScript" : "TypeScript", measured);
    const [, again, tenth] = measured;
    console.log(`\nA second build takes ${again.ratio.toFixed(3)} of the first (target: under 0.1).`);
    console.log(`Ten times the files take ${(1 / tenth.ratio).toFixed(1)} times as long (target: 12 or less).`);
  }
}
