// npm run bench -- [SUITE...] [--rounds N] [--cli FILE] [--against FILE]. Run it with nothing else running.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import type { SuiteContext } from "./suite.ts";

const repo = path.resolve(import.meta.dirname, "..");
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: "string", default: "7" }, cli: { type: "string" }, against: { type: "string" } },
});
const known = fs.readdirSync(path.join(repo, "bench/suites")).map((file) => path.parse(file).name);
const unknown = positionals.find((name) => !known.includes(name));
const rounds = Number(values.rounds);
if (unknown) throw new Error(`There is no suite "${unknown}". The suites are ${known.join(", ")}.`);
if (!Number.isInteger(rounds) || rounds < 1) throw new Error(`--rounds takes a whole number, not "${values.rounds}".`);

execFileSync(process.execPath, ["--import", "tsx", "scripts/build.ts"], { cwd: repo, stdio: "inherit" });
console.log(`Node ${process.version}, ${os.availableParallelism()} cores of ${os.cpus()[0].model}, ${rounds} rounds`);
for (const name of positionals.length > 0 ? positionals : known) {
  const suite: { run(context: SuiteContext): Promise<void> | void } = await import(`./suites/${name}.ts`);
  const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "tickflame-bench-")));
  try {
    console.log(`\n## ${name}`);
    await suite.run({
      repo,
      cli: path.resolve(repo, values.cli ?? "dist/cli.cjs"),
      against: values.against && path.resolve(values.against),
      scratch,
      rounds,
    });
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}
