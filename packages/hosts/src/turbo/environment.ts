// Turborepo gives a task only the variables that turbo.json lists, NODE_OPTIONS, and any that starts with TURBO_. So the
// run's variables travel under that prefix, and the environment stays strict for everything else.
import { type LoadLog, VARIABLES } from "@tickflame/run";
import type { Command } from "../node/command-words.ts";

const PREFIX = "TURBO_";
const OURS = "TICKFLAME_";
const NAMES_TURBO = /(?:^|[\s"'`=(;&|\\/])turbo(?:\.exe|\.cmd)?(?![\w./\\-])/;
const IS_TURBO = /(?:^|[\\/])turbo(?:\.exe|\.cmd)?$/;
/** Turborepo refuses these beside TURBO_CACHE. */
const OLDER_FLAG = /(?:^|\s)--(no-cache|remote-only|remote-cache-read-only)\b/;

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
export function variablesForTurbo({ words, env }: Command, text: string, log?: LoadLog): NodeJS.ProcessEnv | undefined {
  if (!NAMES_TURBO.test(text)) return undefined;
  // Not the one that changes what a build makes: turbo.json decides whether a task gets that.
  const ours = Object.entries(env).filter(([name]) => name.startsWith(OURS) && name !== VARIABLES.production);
  const flags = flagsIn(text);
  const warning = IS_TURBO.test(words[0]) && describeCache(flags);
  if (warning) log?.notice(warning);
  return { ...Object.fromEntries(ours.map(([name, value]) => [PREFIX + name, value])), ...withoutCache(flags) };
}

/** For the loader, before it reads any variable. A task that sets one itself keeps its value. */
export function takeVariablesFromTurbo(): void {
  const { env } = process;
  if (env[PREFIX + VARIABLES.loader] === undefined) return;
  const wereDropped = env[VARIABLES.loader] === undefined;
  for (const name of Object.keys(env).filter((one) => one.startsWith(PREFIX + OURS))) {
    if (wereDropped) env[name.slice(PREFIX.length)] ??= env[name];
    delete env[name];
  }
}
