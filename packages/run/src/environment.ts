// Every environment variable of tickflame. A run's processes share nothing else, so options travel this way too.

export const VARIABLE_PREFIX = "TICKFLAME_";

export const VARIABLES = {
  // For users, in docs/run.md and docs/runtime.md.
  out: "TICKFLAME_OUT",
  /** The id of the run to join. */
  run: "TICKFLAME_RUN",
  root: "TICKFLAME_ROOT",
  cache: "TICKFLAME_CACHE",
  copies: "TICKFLAME_COPIES",
  /** `0` keeps a loader from starting the sampler, and `1` starts it in a build. */
  sampler: "TICKFLAME_SAMPLER",
  quiet: "TICKFLAME_QUIET",
  production: "TICKFLAME_PRODUCTION",
  /** `1` says that the command starts a file watcher, and `0` that it doesn't. Unset, the wrapper judges. */
  watched: "TICKFLAME_WATCHED",
  /** The command ends the daemon that it starts, so pm2's may join the run. */
  daemon: "TICKFLAME_DAEMON",

  // The other options of a selection, under the same names.
  include: "TICKFLAME_INCLUDE",
  exclude: "TICKFLAME_EXCLUDE",
  candidates: "TICKFLAME_CANDIDATES",
  only: "TICKFLAME_ONLY",
  count: "TICKFLAME_COUNT",
  /** `1` follows HTTP requests. The runtime reads it too, so it works in a build. */
  requests: "TICKFLAME_REQUESTS",
  clock: "TICKFLAME_CLOCK",
  allocations: "TICKFLAME_ALLOCATIONS",
  maxDepth: "TICKFLAME_MAX_DEPTH",
  rule: "TICKFLAME_RULE",
  thresholdUs: "TICKFLAME_THRESHOLD_US",
  budgetPercent: "TICKFLAME_BUDGET",

  // Between tickflame's own processes.
  /** `1` once the loader is in `NODE_OPTIONS` and the options are absolute. */
  loader: "TICKFLAME_LOADER",
  /** What `NODE_OPTIONS` goes back to, in a process that was given a config file's options through it. */
  nodeOptions: "TICKFLAME_NODE_OPTIONS",
  /** `0` where the loader is only to compile TypeScript and resolve tickflame. */
  instrument: "TICKFLAME_INSTRUMENT",
  /** `1` where the loader compiles TypeScript itself. */
  typescript: "TICKFLAME_TYPESCRIPT",
  /** `1` under a wrapper, which finishes the run. */
  wrapped: "TICKFLAME_WRAPPED",
  /** The file in which loaders tell the wrapper what they saw. */
  loadLog: "TICKFLAME_LOAD_LOG",
  /** The pid of a test runner's first process. */
  runner: "TICKFLAME_RUNNER",
  /** The folder through which the program's threads and the wrapper talk, under `--on-port`. */
  onPort: "TICKFLAME_ON_PORT",
  /** The leak finder's settings, as JSON. */
  leaks: "TICKFLAME_LEAKS",
} as const;

export type Variable = keyof typeof VARIABLES;
export type VariableValues = { [Name in Variable]?: string | undefined };

/** An empty variable counts as unset. */
export function readVariable(variable: Variable, env: NodeJS.ProcessEnv = process.env): string | undefined {
  return env[VARIABLES[variable]] || undefined;
}

export function isOn(variable: Variable, env: NodeJS.ProcessEnv = process.env): boolean {
  return readVariable(variable, env) === "1";
}

/** An undefined value stays as a member, so that it replaces an inherited one. */
export function toEnvironment(values: VariableValues): NodeJS.ProcessEnv {
  const env: NodeJS.ProcessEnv = {};
  for (const variable of Object.keys(values) as Variable[]) env[VARIABLES[variable]] = values[variable];
  return env;
}

/** Sets variables for this process and its children. It leaves undefined ones alone, and never throws. */
export function setVariables(values: VariableValues): void {
  for (const [name, value] of Object.entries(toEnvironment(values))) {
    if (value !== undefined) Reflect.set(process.env, name, value);
  }
}

/** What a child needs of this process's environment to join its run. */
export function ownVariables(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => name.startsWith(VARIABLE_PREFIX)));
}
