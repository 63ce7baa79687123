// What `--requests` takes from a server's throughput, beside OpenTelemetry, and its memory over a million requests.
// The servers run on the Node that runs this. BENCH_WORKLOADS=express,fastify,memory picks a part of it.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { createRequire } from "node:module";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { readProfile } from "@tickflame/run";
import { median } from "../paired.ts";
import type { SuiteContext } from "../suite.ts";
import { isWanted, layOut } from "../workloads.ts";

interface Way {
  name: string;
  /** Arguments of `node`, before those of the server. */
  args: string[];
  env?: Record<string, string>;
}

interface Load {
  duration?: number;
  amount?: number;
}

const OPENTELEMETRY = "@opentelemetry/auto-instrumentations-node";
const CONNECTIONS = 50;
const WARM_UP_S = 3;
const MEASURED_S = 4;
const TENTH = 100_000;

const autocannon: (
  options: Load & { url: string; connections: number },
) => Promise<{ duration: number; "2xx": number; non2xx: number; errors: number }> = createRequire(import.meta.url)(
  "autocannon",
);

/** Returns the requests that were answered in a second. */
async function load(origin: string, options: Load): Promise<number> {
  const result = await autocannon({ ...options, url: `${origin}/orders/7`, connections: CONNECTIONS });
  if (result.errors + result.non2xx > 0) throw new Error(`${result.errors + result.non2xx} requests failed`);
  return result["2xx"] / result.duration;
}

async function withServer<Result>(
  cwd: string,
  framework: string,
  { args, env }: Way,
  use: (origin: string) => Promise<Result>,
): Promise<Result> {
  const child = spawn(process.execPath, [...args, "--expose-gc", "src/main.cjs", framework], {
    cwd,
    env: { ...process.env, TICKFLAME_CACHE: path.join(cwd, "cache"), ...env },
    stdio: ["ignore", "pipe", "ignore"],
  });
  const closed = once(child, "close");
  const [line] = await Promise.race([once(child.stdout, "data"), closed]);
  if (!Buffer.isBuffer(line)) throw new Error(`node ${args.join(" ")} ended before its server listened`);
  const { port, pid }: { port: number; pid: number } = JSON.parse(line.toString());
  try {
    return await use(`http://127.0.0.1:${port}`);
  } finally {
    process.kill(pid, "SIGINT");
    await closed;
  }
}

const wrapped = ({ cli }: SuiteContext, ...flags: string[]): Way => ({
  name: `\`${["run", ...flags].join(" ")}\``,
  args: [cli, "run", ...flags, "--", process.execPath],
});

/** Traces alone, sent to `collector`. Its detectors of resources would ask the clouds' own addresses. */
function installOpenTelemetry(scratch: string, collector: http.Server): Way {
  const prefix = path.join(scratch, "opentelemetry");
  execFileSync("npm", ["install", "--silent", "--prefix", prefix, OPENTELEMETRY, "@opentelemetry/api"]);
  const folder = path.join(prefix, "node_modules", OPENTELEMETRY);
  const { version }: { version: string } = JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8"));
  return {
    name: `OpenTelemetry's auto-instrumentation ${version}`,
    args: ["--require", createRequire(`${prefix}/`).resolve(`${OPENTELEMETRY}/register`)],
    env: {
      OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${(collector.address() as AddressInfo).port}`,
      OTEL_NODE_RESOURCE_DETECTORS: "none",
      OTEL_METRICS_EXPORTER: "none",
      OTEL_LOGS_EXPORTER: "none",
      OTEL_LOG_LEVEL: "none",
    },
  };
}

function describeShares(ones: number[], others: number[]): string {
  const shares = ones.map((one, round) => one / others[round]);
  return `${median(shares).toFixed(2)} (${Math.min(...shares).toFixed(2)} to ${Math.max(...shares).toFixed(2)})`;
}

async function measureThroughput(cwd: string, framework: string, ways: Way[], rounds: number): Promise<void> {
  const rates: number[][] = ways.map(() => []);
  for (let step = 0; step < rounds * ways.length; step++) {
    const index = (step + Math.floor(step / ways.length)) % ways.length;
    const rate = await withServer(cwd, framework, ways[index], async (origin) => {
      await load(origin, { duration: WARM_UP_S });
      return load(origin, { duration: MEASURED_S });
    });
    rates[index].push(rate);
  }
  console.log(`\n### ${framework}\n\n| | Requests a second | Of plain's | Of \`run\`'s |\n| --- | --- | --- | --- |`);
  ways.forEach(({ name }, index) => {
    const shares = [rates[0], rates[1]].map((others) => describeShares(rates[index], others));
    console.log(`| ${name} | ${median(rates[index]).toFixed(0)} | ${shares.join(" | ")} |`);
  });
}

async function measureMemory(context: SuiteContext, cwd: string): Promise<void> {
  const megabytes = (bytes: number): string => `${(bytes / 2 ** 20).toFixed(1)} MB`;
  console.log("\n### memory\n\n| Requests | Heap after a collection | Resident |\n| --- | --- | --- |");
  await withServer(cwd, "fastify", wrapped(context, "--requests"), async (origin) => {
    for (let tenths = 1; tenths <= 10; tenths++) {
      await load(origin, { amount: TENTH });
      const { heapUsed, rss } = (await (await fetch(`${origin}/memory`)).json()) as NodeJS.MemoryUsage;
      console.log(`| ${(tenths * TENTH).toLocaleString("en-US")} | ${megabytes(heapUsed)} | ${megabytes(rss)} |`);
    }
  });
  const { routes, kept } = readProfile(path.join(cwd, ".tickflame")).requests!;
  const { count } = routes.find(({ route }) => route === "/orders/:id")!;
  if (count !== 10 * TENTH) throw new Error(`Counted ${count} requests`);
  console.log(`\nThe count is exact, and ${kept.length} requests are kept.`);
}

export async function run(context: SuiteContext): Promise<void> {
  const cwd = layOut(context, { name: "api", title: "A JSON API", vendor: {} });
  const frameworks = ["express", "fastify"].filter((name) => isWanted("BENCH_WORKLOADS", name));
  if (frameworks.length > 0) {
    let batches = 0;
    const collector = http.createServer((request, response) => {
      batches++;
      request.resume().on("end", () => response.end());
    });
    await once(collector.listen(0, "127.0.0.1").unref(), "listening");
    const survey = wrapped(context);
    const floor = { name: "`run`, with empty hooks", args: [...survey.args, "--require", "./src/empty-hooks.cjs"] };
    const ours = [{ name: "plain", args: [] }, survey, wrapped(context, "--requests"), floor];
    const ways = [...ours, installOpenTelemetry(context.scratch, collector)];
    for (const framework of frameworks) await measureThroughput(cwd, framework, ways, context.rounds);
    if (batches === 0) throw new Error("OpenTelemetry sent no spans");
  }
  if (isWanted("BENCH_WORKLOADS", "memory")) await measureMemory(context, cwd);
}
