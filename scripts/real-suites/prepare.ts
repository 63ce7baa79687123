// Fetches a suite and installs what its tests need, once.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import spawn from "cross-spawn";
import type { Suite } from "./suites.ts";

function git(folder: string, ...args: string[]): string {
  return execFileSync("git", ["-c", "advice.detachedHead=false", ...args], { cwd: folder, encoding: "utf8" }).trim();
}

function sourceOf({ name, repository }: Suite, localFolder: string | undefined): string {
  if (localFolder === undefined) return `https://github.com/${repository}.git`;
  const local = path.join(localFolder, name);
  if (!fs.existsSync(local))
    throw new Error(`--from names ${localFolder}, which has no "${name}". Clone ${repository} there.`);
  return pathToFileURL(local).href;
}

function install({ name, tools }: Suite, folder: string): void {
  const file = path.join(folder, "package.json");
  const original = fs.readFileSync(file, "utf8");
  const manifest = JSON.parse(original);
  manifest.devDependencies = Object.fromEntries(tools.map((tool) => [tool, manifest.devDependencies[tool]]));
  fs.writeFileSync(file, JSON.stringify(manifest));
  // Without a lock file the package wouldn't be its own root. Its own may name another registry.
  for (const lock of ["yarn.lock", "package-lock.json"]) fs.rmSync(path.join(folder, lock), { force: true });
  const flags = ["--ignore-scripts", "--include=dev", "--package-lock", "--no-audit", "--no-fund", "--loglevel=error"];
  const { status } = spawn.sync("npm", ["install", ...flags], { cwd: folder, stdio: ["ignore", 2, 2] });
  fs.writeFileSync(file, original);
  if (status !== 0) throw new Error(`npm could not install the dependencies of ${name} in ${folder}.`);
}

/** Returns the suite's folder, which is in `workFolder`. */
export function prepare(suite: Suite, workFolder: string, localFolder: string | undefined): string {
  const folder = path.join(workFolder, `${suite.name}-${suite.tag}`);
  if (fs.existsSync(folder)) return folder;
  const source = sourceOf(suite, localFolder);
  fs.mkdirSync(workFolder, { recursive: true });
  const partial = fs.mkdtempSync(`${folder}.partial-`);
  try {
    git(partial, "clone", "--quiet", "--depth=1", `--branch=${suite.tag}`, source, ".");
    const commit = git(partial, "rev-parse", "HEAD");
    if (commit !== suite.commit) throw new Error(`${suite.tag} of ${source} is ${commit}, not ${suite.commit}.`);
    install(suite, partial);
    fs.renameSync(partial, folder);
  } finally {
    fs.rmSync(partial, { recursive: true, force: true });
  }
  return folder;
}

export function testFilesOf({ files, leftOut = [] }: Suite, folder: string): string[] {
  const tracked = git(folder, "ls-files").split("\n");
  return tracked.filter((file) => files.test(file) && !leftOut.some((rule) => rule.files.test(file)));
}
