// What the scripts that take flags share.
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
