// What the scripts that take flags share.
import { spawnSync } from "node:child_process";
import path from "node:path";
import { parseArgs, type ParseArgsConfig } from "node:util";
import { messageOf } from "@tickflame/profile";

/** npm starts a script in the package's folder, but a relative path is meant from where the user stands. */
export const usersFolder: string = path.resolve(process.env.INIT_CWD ?? ".");

/** For bad input. Exit code 1 is for a check that fails. */
export function fail(message: string): never {
  console.error(message);
  process.exit(2);
}

export function readArguments<const Options extends ParseArgsConfig["options"]>(
  options: Options,
): ReturnType<typeof parseArgs<{ allowPositionals: true; options: Options }>> {
  try {
    return parseArgs({ allowPositionals: true, options });
  } catch (error) {
    return fail(messageOf(error));
  }
}

export type TestedNode = { binary: string; version: string };

export function describeNode(name: string): TestedNode {
  const asked = spawnSync(name, ["-p", "process.version + process.execPath"], { cwd: usersFolder, encoding: "utf8" });
  const [, version, binary] = (asked.status === 0 && /^v([\d.]+)(.+)/.exec(asked.stdout)) || [];
  return binary ? { binary, version } : fail(`${name} is not a Node binary.`);
}

/** The folder that `--work` names. */
export function outsideRepository(given: string): string {
  const folder = path.resolve(usersFolder, given);
  if ((folder + path.sep).startsWith(path.dirname(import.meta.dirname) + path.sep)) {
    fail(`--work names ${folder}, where a project would find this repository's packages. Name a folder outside it.`);
  }
  return folder;
}
