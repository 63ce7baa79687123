// Turborepo gives a task only the variables that turbo.json lists, and a few more, NODE_OPTIONS among them. So the run's
// variables travel inside that one, as the name of an export condition that no package has, and the environment stays
// strict for everything else.
import path from "node:path";
import { type LoadLog, readJson, VARIABLE_PREFIX, VARIABLES, withoutToJson } from "@tickflame/run";

export const CARRIER = "--conditions=tickflame-run:";
const CARRIED = new RegExp(` ${CARRIER}([\\w-]+)`);
const NAMES_TURBO = /(?:^|[\s"'`=(;&|\\/])turbo(?:\.exe|\.cmd)?(?![\w./\\-])/;
const IS_TURBO = /(?:^|[\\/])turbo(?:\.exe|\.cmd)?$/;
/** Turborepo refuses these beside TURBO_CACHE. */
const OLDER_FLAG = /(?:^|\s)--(no-cache|remote-only|remote-cache-read-only)\b/;

export const namesTurbo = (text: string): boolean => NAMES_TURBO.test(text);

const NO_CACHE = "local:,remote:";

/** The flags before any `--`, which starts those of the tasks. */
function flagsIn(text: string): string {
  return text.slice(text.search(NAMES_TURBO)).split(/\s--(?:\s|$)/)[0];
}

/** A replayed task runs nothing, and a stored one would keep what it made and printed under tickflame. */
function withoutCache(flags: string): NodeJS.ProcessEnv {
  const older = { TURBO_FORCE: undefined, TURBO_REMOTE_ONLY: undefined, TURBO_REMOTE_CACHE_READ_ONLY: undefined };
  if (OLDER_FLAG.test(flags)) return { TURBO_CACHE: undefined, TURBO_FORCE: "true" };
  return { ...older, TURBO_CACHE: NO_CACHE };
}

/** npm has the program in a package of its own. */
function describeVersion(program: string): string | undefined {
  const { name, version } =
    readJson<{ name?: string; version?: string }>(path.join(program, "../../package.json")) ?? {};
  return name?.startsWith("turbo-") && /^(?:[01]\.|2\.[0-2]\.)/.test(version ?? "")
    ? `warning: tickflame can't turn off the cache of Turborepo ${version}. Upgrade to 2.3, or add --no-cache.`
    : undefined;
}

/** A flag wins over the variable. */
function describeCache(flags: string): string {
  const given = /(?:^|\s)--cache[= ](\S+)/.exec(flags)?.[1];
  const older = OLDER_FLAG.exec(flags)?.[1];
  const writes = given === undefined ? older !== undefined && older !== "no-cache" : /:r?w/.test(given);
  if (writes) {
    return (
      `warning: With --${older ?? `cache=${given}`}, Turborepo stores what its tasks make and print under tickflame, ` +
      "and may replay that later. Leave the flag out, and tickflame turns the cache off."
    );
  }
  return given !== undefined && /:r/.test(given)
    ? `warning: With --cache=${given}, a task that Turborepo replays runs nothing, and is not recorded.`
    : "";
}

/**
 * What to add to the environment of a command that may start Turborepo.
 *
 * @param text From `textOf`.
 */
export function variablesForTurbo(
  { words, env }: { words: string[]; env: NodeJS.ProcessEnv },
  text: string,
  log?: LoadLog,
): NodeJS.ProcessEnv | undefined {
  if (!namesTurbo(text)) return undefined;
  // Not the one that changes what a build makes: turbo.json decides whether a task gets that.
  const isCarried = (name: string): boolean => name.startsWith(VARIABLE_PREFIX) && name !== VARIABLES.production;
  const ours = Object.entries(env).filter(([name, value]) => isCarried(name) && value !== undefined);
  const carrier = CARRIER + Buffer.from(withoutToJson([], () => JSON.stringify(ours))).toString("base64url");
  const flags = flagsIn(text);
  // npm's `turbo` is a script, which comes here again as it starts the real one.
  const isProgram = IS_TURBO.test(words[0]) && !text.includes("\n#!");
  const warning = isProgram && (describeCache(flags) || (!/\s--no-cache\b/.test(flags) && describeVersion(words[0])));
  if (warning) log?.notice(warning);
  return { NODE_OPTIONS: `${(env.NODE_OPTIONS ?? "").replace(CARRIED, "")} ${carrier}`, ...withoutCache(flags) };
}

/** For the loader, before it reads any variable. A task that sets one itself keeps its value. */
export function takeVariablesFromTurbo(): void {
  const { env } = process;
  const carried = CARRIED.exec(env.NODE_OPTIONS ?? "");
  if (!carried) return;
  env.NODE_OPTIONS = env.NODE_OPTIONS!.replace(carried[0], "");
  if (env[VARIABLES.loader] !== undefined) return;
  const variables: [string, string][] = JSON.parse(Buffer.from(carried[1], "base64url").toString());
  for (const [name, value] of variables) env[name] ??= value;
}
