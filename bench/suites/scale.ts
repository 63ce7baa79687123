// Memory and time as calls and functions grow, and the cost of a traced allocation.
import fs from "node:fs";
import path from "node:path";
import type { Profile } from "@tickflame/profile";
import { readProfile } from "@tickflame/run";
import { printMeasured, runPaired, type Variant } from "../paired.ts";
import type { SuiteContext } from "../suite.ts";
import { instrument } from "../workloads.ts";

// The calls of `Number` keep these functions from being brief, so that a survey times them.
const CALLS =
  "function step(x) { return (Number(x) + 1) | 0; } let x = 0; for (let i = 0, n = +process.argv[2]; i < n; i++) x = step(x);";
const ASYNC_CALLS = `async function step(x) { await x; }
  (async () => { for (let i = 0, n = +process.argv[2]; i < n; i++) await step(i); })();`;
const CHAIN = Array.from({ length: 19 }, (_, depth) => `function f${depth}(n) { return f${depth + 1}(n); }`).join("\n");
const ALLOCATIONS = `class A { constructor(x) { this.x = x; } }\n${CHAIN}
  function f19(n) { for (let i = 0; i < n; i++) globalThis.kept = new A(i); } f0(+process.argv[2]);`;

function manyFunctions(count: number): string {
  return Array.from(
    { length: count },
    (_, index) => `function f${index}(x) { return Number(x) + ${index}; } f${index}(1);`,
  ).join("\n");
}

function project(
  context: SuiteContext,
  name: string,
  source: string,
): (build: string[] | undefined, size: number, label: string) => Variant {
  const cwd = path.join(context.scratch, name);
  fs.mkdirSync(path.join(cwd, "src"), { recursive: true });
  fs.writeFileSync(path.join(cwd, "package-lock.json"), "{}");
  fs.writeFileSync(path.join(cwd, "src/main.cjs"), source);
  let builds = 0;
  return (flags, size, label) => {
    const folder = flags ? `build${builds++}` : "src";
    if (flags) instrument(context, cwd, folder, flags);
    const out = path.join(cwd, `${folder}.out`);
    const prepare = (): void => fs.rmSync(out, { recursive: true, force: true });
    return { name: label, cwd, args: [`${folder}/main.cjs`, String(size)], env: { TICKFLAME_OUT: out }, prepare };
  };
}

const profileOf = (variant: Variant): Profile => readProfile(variant.env?.TICKFLAME_OUT);

function measureCalls(context: SuiteContext, name: string, source: string, calls: number, narrowedCalls: number): void {
  const variant = project(context, name, source);
  const count = (size: number): string => size.toLocaleString("en-US");
  const recorded = [
    variant([], calls / 10, `survey, ${count(calls / 10)}`),
    variant([], calls, `survey, ${count(calls)}`),
    variant(["--only", "*|step"], narrowedCalls, `narrowed to the hot function, ${count(narrowedCalls)}`),
  ];
  printMeasured(
    name,
    runPaired([...recorded, variant(undefined, calls, `plain, ${count(calls)}`)], Math.min(context.rounds, 3)),
  );
  console.log();
  for (const one of recorded) {
    const counted = profileOf(one).functions.find((fn) => fn.name === "step")?.calls;
    if (counted !== Number(one.args[1])) throw new Error(`${one.name}: counted ${counted} calls`);
    const events =
      fs.readFileSync(path.join(one.env?.TICKFLAME_OUT ?? "", "trace.json"), "latin1").split("\n").length - 3;
    console.log(`- ${one.name}: the count is exact, and the trace has ${count(events)} events`);
  }
}

function measureAllocations(context: SuiteContext): void {
  const size = 20_000_000;
  const variant = project(context, "allocations", ALLOCATIONS);
  const traced = variant(["--allocations", "A"], size, "traced");
  const rows = runPaired([variant(undefined, size, "plain"), traced], context.rounds);
  const [{ count, frames }] = profileOf(traced).allocations[0].stacks;
  if (count !== size || frames.length !== 20) throw new Error(`Traced ${count} allocations at depth ${frames.length}`);
  printMeasured("20,000,000 allocations at depth 20", rows);
  console.log(
    `\nA traced allocation, with its constructor's probes, adds ${(((rows[1].ms - rows[0].ms) * 1e6) / size).toFixed(0)} ns.`,
  );
}

export function run(context: SuiteContext): void {
  measureCalls(context, "calls", CALLS, 1e9, 1e7);
  measureCalls(context, "async calls", ASYNC_CALLS, 1e7, 1e7);
  const sizes = [10_000, 100_000].map((count) =>
    project(context, `f${count}`, manyFunctions(count))([], 0, `survey, ${count} functions`),
  );
  printMeasured("functions", runPaired(sizes, context.rounds));
  measureAllocations(context);
}
