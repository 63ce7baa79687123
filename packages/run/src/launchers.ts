// Node programs that only start the program which the user means.
import { realpathSync } from "node:fs";
import path from "node:path";
import { findRoot } from "./root.ts";

const LAUNCHER = /^(?:p?np[mx]|yarn(?:pkg)?|corepack|tsx|turbo)(?:-cli|-\d[\w.-]*)?(?:\.[cm]?js)?$/;
const WRAPPER = /(?:^|[\\/])(?:nodemon|cross-env|tsx[\\/]dist[\\/]cli)(?:\.[cm]?js)?$/;

/** A project's own file may have a launcher's name. */
function isProjectFile(entry: string): boolean {
  const root = findRoot();
  const isOwn = (file: string): boolean => {
    const fromRoot = path.relative(root, file);
    return !/^\.\.|node_modules|\.yarn/.test(fromRoot) && !path.isAbsolute(fromRoot);
  };
  try {
    // Where the root is the home folder, a global tool is a link inside it.
    return path.dirname(root) !== root && isOwn(entry) && isOwn(realpathSync(entry));
  } catch {
    // Node is yet to add the extension.
    return true;
  }
}

/** A package manager, or the command of tsx or Turborepo. The loader stays out of such a process. */
export function isLauncher(entry: string): boolean {
  return LAUNCHER.test(path.basename(entry)) && !isProjectFile(entry);
}

/** Also the tools that are ordinary dependencies, which `--include` can still select. None has a heap worth watching. */
export function startsAnotherProgram(entry: string): boolean {
  return isLauncher(entry) || (WRAPPER.test(entry) && !isProjectFile(entry));
}
