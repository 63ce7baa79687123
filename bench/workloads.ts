import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import type { SuiteContext } from "./suite.ts";

export interface Workload {
  /** Its folder in `fixtures/workloads`. */
  name: string;
  title: string;
  /** Copied from `node_modules` into its `vendor` folder, so that they are instrumented with it. */
  vendor: Record<string, string>;
  /** Copied likewise into its `input` folder, to be read and not run. */
  input?: Record<string, string>;
  /** Its work is in `node_modules`, so that is where its slowest functions are looked for. */
  isInDependencies?: boolean;
  /** From the repository. */
  args?: string[];
}

export const WORKLOADS: Workload[] = [
  {
    name: "tsc",
    title: "TypeScript checking a project",
    vendor: { "typescript.js": "typescript/lib/typescript.js" },
    args: ["fixtures/workloads/shop.ts"],
  },
  { name: "acorn", title: "acorn parsing 18 MB", vendor: { "acorn.js": "acorn/dist/acorn.js" } },
  { name: "http", title: "Koa answering 30,000 requests", vendor: { "koa/lib": "koa/lib" } },
  { name: "generators", title: "yaml in an async generator pipeline", vendor: { yaml: "yaml/dist" } },
  {
    name: "eslint",
    title: "ESLint, with its work in dependencies",
    vendor: {},
    isInDependencies: true,
    input: { fastify: "fastify/lib", yaml: "yaml/dist" },
  },
  { name: "fib", title: "Recursive fib", vendor: {} },
];

export function isWanted(variable: string, name: string): boolean {
  return process.env[variable]?.split(",").includes(name) ?? true;
}

export function wantedWorkloads(): Workload[] {
  return WORKLOADS.filter(({ name }) => isWanted("BENCH_WORKLOADS", name));
}

/** Makes a project with the workload in `src/`, and returns its folder. */
export function layOut({ repo, scratch }: SuiteContext, { name, vendor, input = {} }: Workload): string {
  const folder = path.join(scratch, name);
  fs.cpSync(path.join(repo, "fixtures/workloads", name), path.join(folder, "src"), { recursive: true });
  const options = { recursive: true, filter: (file: string) => !file.endsWith(".ts") };
  for (const [part, copies] of Object.entries({ vendor, input })) {
    for (const [to, from] of Object.entries(copies))
      fs.cpSync(path.join(repo, "node_modules", from), path.join(folder, "src", part, to), options);
  }
  fs.writeFileSync(path.join(folder, "package-lock.json"), "{}");
  fs.writeFileSync(path.join(folder, "package.json"), "{}");
  // Koa's own dependencies may be nested.
  const nested = path.join(repo, "node_modules/koa/node_modules");
  if (name === "http" && fs.existsSync(nested)) fs.symlinkSync(nested, path.join(folder, "node_modules"), "junction");
  if (!fs.existsSync(path.join(scratch, "node_modules"))) {
    fs.symlinkSync(path.join(repo, "node_modules"), path.join(scratch, "node_modules"), "junction");
  }
  return folder;
}

/** Instruments a project's `src/` into `out`. */
export function instrument({ cli }: SuiteContext, folder: string, out: string, flags: string[] = []): void {
  execFileSync(process.execPath, [cli, "instrument", "src", "--out", out, ...flags], { cwd: folder, stdio: "pipe" });
}
