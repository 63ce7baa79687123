// A child that inherits the environment joins the run by itself. One that is given its own would be lost.
import childProcess from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { syncBuiltinESMExports } from "node:module";
import { fileURLToPath } from "node:url";
import workerThreads from "node:worker_threads";
import { isOn, type LoadLog, openLoadLog, ownVariables, readVariable, VARIABLES } from "@tickflame/run";
import { preloadOption, withPreload } from "../environment.ts";
import { fitEnvironment } from "./command-environment.ts";
import { namesNode, textOf } from "./command-words.ts";
import { CHILD_WITHOUT_RIGHTS, lacksRights } from "./dropped-rights.ts";
import { CAN_WATCH, clearsEnvironment, strayLoss } from "./strays.ts";

type Env = NodeJS.ProcessEnv;
type Options = { env?: unknown; name?: unknown; execArgv?: unknown };

const isObject = (value: unknown): value is object => typeof value === "object" && value !== null;

/** The program's object may be frozen, shared or made of getters, so it is neither written to nor copied. */
function withMember(options: object, name: string, value: unknown): object {
  const read = (key: string | symbol): unknown => (key === name ? value : Reflect.get(options, key));
  const unfrozen = {};
  return new Proxy(unfrozen, {
    get: (_, key) => read(key),
    has: (_, key) => key === name || key in options,
    ownKeys: () => [...new Set([...Reflect.ownKeys(options), name])],
    getPrototypeOf: () => Reflect.getPrototypeOf(options),
    getOwnPropertyDescriptor(_, key) {
      const own = key === name ? { enumerable: true } : Reflect.getOwnPropertyDescriptor(options, key);
      return own && { enumerable: own.enumerable, configurable: true, get: () => read(key) };
    },
  });
}

/** Adds the run's variables to the `env` of a worker, or of a command that names Node. */
export function followChildren(preload: string, log: LoadLog = openLoadLog()): void {
  const ours = ownVariables();
  const realEnv = process.env;
  const looksForStrays = !(CAN_WATCH && isOn("wrapped")) && readVariable("instrument") !== "0";

  /** An environment that has tickflame's variables is either ours or that of a run inside this one. */
  function joined(given: Env): Env {
    const NODE_OPTIONS = withPreload(given.NODE_OPTIONS, preload);
    return { ...(given[VARIABLES.loader] === undefined && ours), ...given, NODE_OPTIONS };
  }

  /** Undefined to leave the command alone, as for any argument that Node is about to refuse. */
  function environmentFor(words: unknown[], given: Env, folder: unknown, uid?: unknown): Env | undefined {
    try {
      const cwd = isObject(folder) && "href" in folder ? fileURLToPath(folder as URL) : String(folder || ".");
      const command = { words: words.map(String), env: given, cwd };
      const text = textOf(command);
      // A tool such as cross-env keeps the run's variables, but may replace NODE_OPTIONS.
      if (given[VARIABLES.loader] === undefined && !namesNode(text)) return undefined;
      if (looksForStrays && clearsEnvironment(text)) log.lost(strayLoss(command.words));
      if (namesNode(text) && readVariable("instrument") !== "0" && lacksRights(uid)) log.lost(CHILD_WITHOUT_RIGHTS);
      return fitEnvironment({ ...command, env: joined(given) }, text, preload, log);
    } catch {
      return undefined;
    }
  }

  /** The same for an environment as the system takes it. */
  function pairsFor(words: unknown[], pairs: string[], folder?: string, uid?: number): string[] | undefined {
    const given = Object.fromEntries(pairs.map((pair) => String(pair).split(/(?<!^)=(.*)/s, 2)));
    const fitted = environmentFor(words, given, folder, uid);
    return fitted && Object.entries(fitted).flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`));
  }

  function syncArguments(name: string, args: unknown[]): unknown[] {
    const hasList = name !== "execSync" && (Array.isArray(args[1]) || args[1] === undefined || args[1] === null);
    const at = hasList ? 2 : 1;
    const options = args[at] ?? {};
    if (typeof args[0] !== "string" || !isObject(options) || Array.isArray(options)) return args;
    const own = (key: string): unknown => (Object.hasOwn(options, key) ? Reflect.get(options, key) : undefined);
    const [env, cwd, shell] = ["env", "cwd", "shell"].map(own);
    const words = [args[0], ...((hasList && (args[1] as unknown[])) || [])];
    const source = (env || process.env) as Env;
    const given: Env = {};
    // Node passes inherited members on too.
    for (const key in source) given[key] = source[key];
    const fitted = environmentFor(
      shell || name === "execSync" ? ["sh", "-c", words.join(" ")] : words,
      given,
      cwd,
      own("uid"),
    );
    if (!fitted || Object.keys(fitted).every((key) => fitted[key] === given[key])) return args;
    return [args[0], ...(hasList ? [args[1] ?? []] : []), withMember(options, "env", fitted), ...args.slice(at + 1)];
  }

  /** A worker with its own `execArgv` takes its preloads from the variable as it is by then. */
  function withLoaderInOptions<T>(start: () => T): T {
    const given = realEnv.NODE_OPTIONS;
    realEnv.NODE_OPTIONS = withPreload(given, preload);
    try {
      return start();
    } finally {
      if (given === undefined) delete realEnv.NODE_OPTIONS;
      else realEnv.NODE_OPTIONS = given;
    }
  }

  // Proxies keep each function's name, length and members.
  const { Worker } = workerThreads;
  const FollowedWorker = new Proxy(Worker, {
    construct(_, args: [unknown, Options?], newTarget) {
      const [script, options] = args;
      const env = options?.env;
      const isRuntimeHelper = isObject(env) && options?.name === "tickflame" && Object.keys(env).length === 0;
      if (!isObject(env) && !realEnv.NODE_OPTIONS?.includes(preloadOption(preload)) && options?.execArgv)
        return withLoaderInOptions(() => Reflect.construct(Worker, args, newTarget));
      if (!isObject(env) || isRuntimeHelper) return Reflect.construct(Worker, args, newTarget);
      return Reflect.construct(Worker, [script, withMember(options!, "env", joined({ ...env }))], newTarget);
    },
  });
  Reflect.set(workerThreads, "Worker", FollowedWorker);
  Reflect.set(Worker.prototype, "constructor", FollowedWorker);
  for (const name of ["spawnSync", "execFileSync", "execSync"] as const) {
    const apply = (original: (file: string) => unknown, self: unknown, args: unknown[]): unknown =>
      Reflect.apply(original, self, syncArguments(name, args));
    Reflect.set(childProcess, name, new Proxy(childProcess[name], { apply }));
  }
  // Every asynchronous way to start a process ends here.
  const prototype = childProcess.ChildProcess.prototype as unknown as { spawn(options: unknown): unknown };
  prototype.spawn = new Proxy(prototype.spawn, {
    apply(
      spawn,
      self,
      args: [{ file?: string; args?: string[]; cwd?: string; uid?: number; envPairs?: string[] } | undefined],
    ) {
      const [options] = args;
      if (!Array.isArray(options?.envPairs) || !Array.isArray(options.args)) return Reflect.apply(spawn, self, args);
      const envPairs = pairsFor([options.file, ...options.args.slice(1)], options.envPairs, options.cwd, options.uid);
      return Reflect.apply(spawn, self, envPairs ? [{ ...options, envPairs }] : args);
    },
  });
  // Node publishes the very list that it then hands to the system.
  subscribe("process.execve", (message) => {
    const { execPath, args, env } = message as { execPath: string; args: string[]; env: string[] };
    const pairs = pairsFor([execPath, ...args.slice(1)], env);
    if (pairs) env.splice(0, env.length, ...pairs);
  });
  syncBuiltinESMExports();
}
