// What `tickflame run` adds to a small program, from the wrapper's start to the end of its summary.
import fs from "node:fs";
import path from "node:path";
import { describeRatio, median, printMeasured, runPaired, type Variant } from "../paired.ts";
import type { SuiteContext } from "../suite.ts";

const FILE_COUNT = 10;

/** An entry and ten small modules, each with a class and a few functions that run once. */
function writeProgram(folder: string, kind: "mjs" | "cjs"): string {
  const exported = (name: string): string => (kind === "mjs" ? `export { ${name} };` : `exports.${name} = ${name};`);
  const imported = (name: string): string =>
    kind === "mjs" ? `import { ${name} } from "./${name}.mjs";` : `const { ${name} } = require("./${name}.cjs");`;
  const names = Array.from({ length: FILE_COUNT }, (_, index) => `part${index}`);
  for (const name of names) {
    const body = `class Tally { total = 0; add(amount) { this.total += amount; } }
      function ${name}(items) { const tally = new Tally(); items.forEach((item) => tally.add(item * 2)); return tally.total; }`;
    fs.writeFileSync(path.join(folder, `${name}.${kind}`), `${body}\n${exported(name)}\n`);
  }
  const sum = names.map((name) => `${name}([1, 2, 3])`).join(" + ");
  fs.writeFileSync(path.join(folder, `main.${kind}`), `${names.map(imported).join("\n")}\nconsole.log(${sum});\n`);
  return `main.${kind}`;
}

export function run({ cli, against, scratch, rounds }: SuiteContext): void {
  fs.writeFileSync(path.join(scratch, "package-lock.json"), "{}");
  const coldCache = path.join(scratch, "cold");
  for (const [kind, title] of [
    ["mjs", "ES modules"],
    ["cjs", "CommonJS"],
  ] as const) {
    const entry = writeProgram(scratch, kind);
    const wrapped = [cli, "run", "--", process.execPath, entry];
    const variants: Variant[] = [
      { name: "`node`", args: [entry], cwd: scratch },
      { name: "`tickflame run`, warm cache", args: wrapped, cwd: scratch },
      {
        name: "`tickflame run`, cold cache",
        args: wrapped,
        cwd: scratch,
        env: { TICKFLAME_CACHE: coldCache },
        prepare: () => fs.rmSync(coldCache, { recursive: true, force: true }),
      },
      {
        name: "`tickflame run`, warm cache, no bytecode",
        args: wrapped,
        cwd: scratch,
        env: { NODE_DISABLE_COMPILE_CACHE: "1" },
      },
      {
        name: "`node --require tickflame/register`, warm cache",
        args: ["--require", path.join(cli, "../register.cjs"), entry],
        cwd: scratch,
      },
    ];
    if (against) {
      const env = { TICKFLAME_CACHE: path.join(scratch, "other") };
      variants.push(
        { name: "`tickflame run --no-sampler`", args: wrapped.toSpliced(2, 0, "--no-sampler"), cwd: scratch },
        { name: "the other release's `run`", args: wrapped.with(0, against), cwd: scratch, env },
      );
    }
    // Fills the caches.
    runPaired(variants, 1);
    const measured = runPaired(variants, rounds);
    const [plain, warm] = measured;
    if (measured.some(({ samples }) => samples[0].stdout !== plain.samples[0].stdout)) {
      throw new Error("The program printed something else under tickflame.");
    }
    printMeasured(`A small program in ${FILE_COUNT + 1} files, ${title}`, measured);
    const addedMs = median(warm.samples.map((sample, round) => sample.ms - plain.samples[round].ms));
    console.log(`\nA warm \`run\` adds ${addedMs.toFixed(0)} ms.`);
    for (const ours of against ? [warm, measured.at(-2)!] : []) console.log(describeRatio(ours, measured.at(-1)!));
  }
}
