// A bundler's plugin sees a file before React Compiler does, which then leaves alone every function that has probes.
import fs from "node:fs";
import path from "node:path";
import { printNote } from "./plugin-options.ts";

const COMPILER = /"(?:babel-plugin-react-compiler|oxc-transform-react)"\s*:/;
const USES_REACT = /\bfrom\s*["']react["']|\buse[A-Z]\w*\(|<\/[\w.]*>|\/>/;

const dependsByFolder = new Map<string, boolean>();

/** Whether a `package.json` from the folder up to the root names the compiler. */
function dependsOnCompiler(folder: string, root: string): boolean {
  let depends = dependsByFolder.get(folder);
  if (depends === undefined) {
    const [manifest, parent] = [path.join(folder, "package.json"), path.dirname(folder)];
    depends = fs.existsSync(manifest) && COMPILER.test(fs.readFileSync(manifest, "utf8"));
    depends ||= folder !== root && parent !== folder && dependsOnCompiler(parent, root);
    dependsByFolder.set(folder, depends);
  }
  return depends;
}

export function warnOfReactCompiler(code: string, file: string, root: string): void {
  if (!dependsOnCompiler(path.dirname(file), root) || !USES_REACT.test(code)) return;
  printNote(
    "warning: React Compiler won't memoise the components and hooks that this plugin instruments, so they may run " +
      'more often than without it. Leave their files out with the option exclude, and add "tickflame/babel" to the ' +
      "Babel config that has the compiler.",
  );
}
