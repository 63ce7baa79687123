// A child that inherits the environment joins the run by itself. One that is given its own would be lost.
import childProcess from "node:child_process";
import { syncBuiltinESMExports } from "node:module";
import path from "node:path";
import workerThreads from "node:worker_threads";
import { ownVariables, VARIABLES } from "@tickflame/run";
import { withPreload } from "../environment.ts";
import { withNodeShim } from "./node-shim.ts";

type Env = NodeJS.ProcessEnv;

function isNode(file: unknown): boolean {
  return typeof file === "string" && (file === process.execPath || /^node(?:\.exe)?$/.test(path.basename(file)));
}

function hasOwnEnv(options: unknown): options is { env: Env } {
  const env = (options as { env?: unknown } | null | undefined)?.env;
  return typeof env === "object" && env !== null;
}

/** Adds the run's variables to the `env` of a worker, or of a process that is plainly Node. */
export function followChildren(preload: string): void {
  const ours = ownVariables();
  function joined(given: Env): Env {
    // An environment that has tickflame's variables is either ours or that of a run inside this one.
    const env = VARIABLES.loader in given ? {} : { ...ours };
    // Node passes inherited members on too.
    for (const name in given) env[name] = given[name];
    return { ...env, NODE_OPTIONS: withPreload(given.NODE_OPTIONS, preload) };
  }
  const withRun = (argument: unknown): unknown =>
    hasOwnEnv(argument) ? Object.assign(Object.create(argument), argument, { env: joined(argument.env) }) : argument;

  // Proxies keep each function's name, length and members.
  Object.assign(workerThreads, {
    Worker: new Proxy(workerThreads.Worker, {
      construct(Worker, args, newTarget) {
        const isRuntimeHelper = args[1]?.name === "tickflame";
        return Reflect.construct(Worker, isRuntimeHelper ? args : args.map(withRun), newTarget);
      },
    }),
  });
  for (const name of ["spawnSync", "execFileSync"] as const) {
    const apply = (original: (file: string) => unknown, self: unknown, args: unknown[]): unknown =>
      Reflect.apply(original, self, isNode(args[0]) ? args.map(withRun) : args);
    Object.assign(childProcess, { [name]: new Proxy(childProcess[name], { apply }) });
  }
  // Every asynchronous way to start a process ends here.
  const prototype = childProcess.ChildProcess.prototype as unknown as { spawn(options: unknown): unknown };
  prototype.spawn = new Proxy(prototype.spawn, {
    apply(spawn, self, args: [{ file?: string; args?: string[]; envPairs?: string[] } | undefined]) {
      const [options] = args;
      const given = Object.fromEntries(options?.envPairs?.map((pair) => pair.split(/(?<!^)=(.*)/s, 2)) ?? []);
      // A tool such as cross-env keeps the run's variables, but may replace NODE_OPTIONS.
      if (options && (isNode(options.file) || VARIABLES.loader in given)) {
        const env = withNodeShim(joined(given), options.args ?? [], preload);
        options.envPairs = Object.entries(env).map(([name, value]) => `${name}=${value}`);
      }
      return Reflect.apply(spawn, self, args);
    },
  });
  syncBuiltinESMExports();
}
