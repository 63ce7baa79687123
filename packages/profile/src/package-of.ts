import fs from "node:fs";
import path from "node:path";

const UNNAMED = "(project)";

/** In a Next.js build: the runtime of Turbopack or webpack, and the chunks in which webpack gathers dependencies. */
const BUNDLED =
  /(?:^|\/)\[turbopack\]\/|(?:^|\/)\.next\/(?:dev\/)?server\/(?:vendor-chunks\/|webpack-(?:api-)?runtime\.js$)/;

export const originOf = (file: string): "own" | "dependency" =>
  /(?:^|\/)node_modules\//.test(file) || BUNDLED.test(file) ? "dependency" : "own";

function manifestName(folder: string): string | undefined {
  try {
    const { name } = JSON.parse(new TextDecoder().decode(fs.readFileSync(path.join(folder, "package.json"))));
    return typeof name === "string" && name !== "" ? name : undefined;
  } catch {
    // Most folders have none, and a run may be read on a machine without its project.
    return undefined;
  }
}

/** What tells a project from others, wherever it is checked out. */
export const projectNameOf = (root: string): string => manifestName(root) ?? path.basename(root);

/** Names a file's package: by its place in `node_modules`, or else by the nearest `package.json` with a name. */
export function packageNamer(root: string | null): (file: string) => string {
  const known = new Map<string, string>();
  function nameOfFolder(projectRoot: string, folder: string): string {
    let name = known.get(folder);
    if (name === undefined) {
      const above = path.posix.dirname(folder);
      const isLast = above === folder || path.posix.basename(folder) === "..";
      name = manifestName(path.resolve(projectRoot, folder)) ?? (isLast ? UNNAMED : nameOfFolder(projectRoot, above));
      known.set(folder, name);
    }
    return name;
  }
  return (file) =>
    /^(?:.*\/)?node_modules\/((?:@[^/]+\/)?[^/]+)\//s.exec(file)?.[1] ??
    (BUNDLED.test(file) ? "(bundled)" : root === null ? UNNAMED : nameOfFolder(root, path.posix.dirname(file)));
}
