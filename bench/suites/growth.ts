// Ten times the calls, samples, requests or files, through the real command: the time, and the program's peak memory.
import fs from "node:fs";
import path from "node:path";
import { median, runPaired, type Variant } from "../paired.ts";
import type { SuiteContext } from "../suite.ts";

interface Case {
  name: string;
  size: number;
  flags: string[];
  /** Has `size`. */
  source: string;
}

const CASES: Case[] = [
  {
    name: "Calls",
    size: 3e7,
    flags: [],
    source: "function step(x) { return (Number(x) + 1) | 0; } for (let i = 0, x = 0; i < size; i++) x = step(x);",
  },
  {
    name: "Samples, in stacks that seldom repeat",
    size: 10_000,
    flags: ["--exclude", "main.cjs"],
    source: `const leaf = () => { for (let i = 0, x = 1; i < 20000; i++) x = (x * 31 + i) % 1000003 || (globalThis.x = 1); };
      const left = (n, bits) => { n ? (bits & 1 ? left : right)(n - 1, bits >> 1) : leaf(); };
      const right = (n, bits) => { n ? (bits & 1 ? right : left)(n - 1, bits >> 1) : leaf(); };
      for (let i = 0; i < size; i++) left(20, i);`,
  },
  {
    name: "Requests",
    size: 15_000,
    flags: ["--requests"],
    source: `const server = require("node:http").createServer(async (request, response) => response.end(JSON.stringify([await request.url])));
      server.listen(0, "127.0.0.1", () => require("./load.cjs")(server.address().port, size, () => server.close()));`,
  },
  { name: "Files", size: 300, flags: [], source: "for (let i = 0; i < size; i++) require(`./files/${i}.cjs`)();" },
];

const REPORT_PEAK = `process.on("exit", () => console.log(process.resourceUsage().maxRSS / 1024));`;

export function run({ repo, cli, scratch, rounds }: SuiteContext): void {
  fs.writeFileSync(path.join(scratch, "package-lock.json"), "{}");
  fs.copyFileSync(path.join(repo, "fixtures/workloads/http/load.cjs"), path.join(scratch, "load.cjs"));
  fs.mkdirSync(path.join(scratch, "files"));
  for (let index = 0; index < 10 * CASES.at(-1)!.size; index++)
    fs.writeFileSync(path.join(scratch, `files/${index}.cjs`), `module.exports = function f() { return ${index}; };`);

  console.log("\n| Ten times the | Time | The program's peak memory | The command's |\n| --- | --- | --- | --- |");
  for (const { name, size, flags, source } of CASES) {
    fs.writeFileSync(path.join(scratch, "main.cjs"), `const size = +process.argv[2]; ${REPORT_PEAK}\n${source}`);
    const variants = [size, 10 * size].map((count): Variant => {
      const args = [cli, "run", ...flags, "--", process.execPath, "main.cjs", String(count)];
      return { name: `${name}, ${count}`, cwd: scratch, args };
    });
    const rows = runPaired(variants, rounds);
    const lastLine = (text: string): number => Number(text.trim().split("\n").at(-1));
    const peaks = [
      rows.map(({ samples }) => median(samples.map(({ stdout }) => lastLine(stdout)))),
      rows.map(({ peakMb }) => peakMb),
    ];
    const memory = peaks.map((sizes) => `${sizes.map((mb) => mb.toFixed(0)).join(" to ")} MB`).join(" | ");
    console.log(`| ${name}, from ${size.toLocaleString("en-US")} | ${rows[1].ratio.toFixed(1)}× | ${memory} |`);
  }
}
