// A script such as `NODE_OPTIONS=--max-old-space-size=4096 node build.js` replaces the variable that carries the loader.
// Such a command finds a stand-in for `node` on its PATH, which puts the loader back and takes itself off again.
// It also adds the options that Node would have taken from a file, as option-files.ts explains, and leaves out a
// loader that Node may not read.
import fs from "node:fs";
import path from "node:path";
import { readVariable, replaceText } from "@tickflame/run";
import { withPreload } from "../environment.ts";

const { existsSync, mkdirSync, readdirSync, readFileSync } = fs;

export const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

function shimText(folder: string, preload: string): string {
  return `#!/bin/sh
shim=${quoted(folder)} preload=${quoted(withPreload(undefined, preload))} rest=":$PATH:"
while case $rest in *":$shim:"*) ;; *) false ;; esac; do rest="\${rest%%":$shim:"*}:\${rest#*":$shim:"}"; done
rest=\${rest#:}
PATH=\${rest%:}
case $NODE_OPTIONS in *"$preload"*) ;; *) export NODE_OPTIONS="$preload\${NODE_OPTIONS+ $NODE_OPTIONS}" ;; esac
case "$*" in *--env-file*|*-config-file*|*-permission*)
  eval "$(given=$NODE_OPTIONS; NODE_OPTIONS= node -- ${quoted(path.join(preload, "../shim-options.cjs"))} "$given" "$@")" ;;
esac
exec node "$@"
`;
}

/** A user's folder of that name is neither written to nor put on the PATH. */
function isOurFolder(folder: string): boolean {
  const isOurs = (name: string): boolean =>
    name === "node"
      ? readFileSync(path.join(folder, name), "utf8").startsWith("#!/bin/sh\nshim=")
      : /^node(?:-\d+|\.[\w-]+\.tmp)$/.test(name);
  return !existsSync(folder) || readdirSync(folder).every(isOurs);
}

export function withNodeShim(env: NodeJS.ProcessEnv, preload: string): NodeJS.ProcessEnv {
  const { PATH } = env;
  const outDir = readVariable("out", env);
  if (!PATH || !outDir || outDir.includes(":") || process.platform === "win32") return env;
  try {
    let folder = path.join(outDir, "node-shim");
    while (!isOurFolder(folder)) folder += ".tickflame";
    mkdirSync(folder, { recursive: true });
    replaceText(path.join(folder, "node"), shimText(folder, preload), 0o755);
    return { ...env, PATH: `${folder}:${PATH}` };
  } catch {
    // The command then runs unrecorded, and the summary says so.
    return env;
  }
}
