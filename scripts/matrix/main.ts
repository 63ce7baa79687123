// npm run matrix -- [--newest] [--node BINARY]... [--work DIR] [--tarball FILE] [ROW...]
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { messageOf } from "@tickflame/profile";
import { describeNode, fail, outsideRepository, readArguments, usersFolder } from "../command-line.ts";
import { attempt, type Result } from "./attempt.ts";
import { pack } from "./install.ts";
import { stopProcesses } from "./processes.ts";
import type { Row } from "./row.ts";
import { type Line, tableOf } from "./table.ts";

const { values: flags, positionals } = readArguments({
  newest: { type: "boolean", default: false },
  node: { type: "string", multiple: true, default: [process.execPath] },
  work: { type: "string" },
  tarball: { type: "string" },
});

/** A name selects the row that has it, or else all the rows of the file that has it. */
async function selectRows(names: string[]): Promise<Row[]> {
  const folder = path.join(import.meta.dirname, "rows");
  const byFile = new Map<string, Row[]>();
  for (const file of fs.readdirSync(folder).sort()) {
    const loaded: { default: Row | Row[] } = await import(pathToFileURL(path.join(folder, file)).href);
    byFile.set(path.parse(file).name, [loaded.default].flat());
  }
  const all = [...byFile.values()].flat();
  const repeated = all.find((row) => all.find(({ name }) => name === row.name) !== row);
  if (repeated) fail(`Two rows in ${folder} are named ${repeated.name}.`);
  const known = [...new Set([...byFile.keys(), ...all.map(({ name }) => name)])].sort().join(", ");
  const named = names.flatMap(
    (given) =>
      all.find(({ name }) => name === given) ??
      byFile.get(given) ??
      fail(`No row is named ${given}. There are: ${known}.`),
  );
  return names.length === 0 ? all : [...new Set(named)];
}

function findTarball(workFolder: string): string {
  if (flags.tarball !== undefined) {
    const given = path.resolve(usersFolder, flags.tarball);
    return fs.existsSync(given) ? given : fail(`--tarball names ${given}, which doesn't exist.`);
  }
  try {
    const packed = pack(workFolder);
    console.error(`Packed ${packed}`);
    return packed;
  } catch (error) {
    return fail(messageOf(error));
  }
}

const rows = await selectRows(positionals);
const nodes = flags.node.map(describeNode);
const given = flags.work ? outsideRepository(flags.work) : fs.mkdtempSync(path.join(os.tmpdir(), "tickflame-matrix-"));
fs.mkdirSync(path.join(given, "logs"), { recursive: true });
const workFolder = fs.realpathSync(given);
const results: Result[] = [];

// Without --work, only the logs of a failure stay.
process.on("exit", () => {
  const failed = results.some(({ verdict }) => verdict === "failed");
  const doomed = flags.work ? [] : failed ? ["projects", "packed"] : ["."];
  for (const name of doomed) fs.rmSync(path.join(workFolder, name), { recursive: true, force: true });
});
// The commands are in groups of their own, which Ctrl-C doesn't reach.
let stopping: Promise<never> | undefined;
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
  process.on(signal, () => (stopping ??= stopProcesses().then(() => process.exit(128 + os.constants.signals[signal]))));
}

const setting = { nodes, workFolder, tarball: findTarball(workFolder) };
const lines: Line[] = [];
for (const row of rows) {
  const line: Line = { title: row.title };
  for (const age of flags.newest ? (["newest"] as const) : (["oldest", "newest"] as const)) {
    const release = row[age];
    if (!release) continue;
    const log = path.join(workFolder, "logs", `${row.name}-${age}`);
    const startMs = performance.now();
    const result = await attempt(row, release, `${log}.log`, setting);
    await stopping;
    const seconds = Math.round((performance.now() - startMs) / 1000);
    fs.writeFileSync(`${log}.json`, JSON.stringify({ title: row.title, ...result, seconds }));
    console.error(`${row.name}, ${age}: ${result.verdict} (${seconds} s)`);
    if (result.reason) console.error(result.reason.replace(/^/gm, "    "));
    line[age] = result;
    results.push(result);
  }
  lines.push(line);
}

const count = (wanted: Result["verdict"]): number => results.filter(({ verdict }) => verdict === wanted).length;
console.log(tableOf(lines));
console.error(`\nmatrix: ${count("passed")} passed, ${count("failed")} failed, ${count("not run")} skipped`);
process.exitCode = count("passed") === results.length ? 0 : 1;
