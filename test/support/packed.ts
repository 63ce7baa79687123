// The package as its users get it. Packing rebuilds dist/, so it is done in a copy of the repository.
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { inject } from "vitest";
import { repo } from "./project.ts";
import type { Project } from "./project.ts";

const NOT_NEEDED = new Set(["node_modules", "dist", ".git", ".tickflame", "fixtures", "test"]);

/** Runs npm as if from a shell, without the settings that `npm test` passes down. */
export function npm(cwd: string, ...args: string[]) {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("npm_")));
  return promisify(execFile)("npm", [...args, "--prefer-offline", "--no-audit", "--no-fund"], { cwd, env });
}

/** Copies the working tree, with its uncommitted changes, and nothing that is built or installed. */
export function copyRepository(to: string) {
  fs.cpSync(repo, to, { recursive: true, filter: (from) => !NOT_NEEDED.has(path.relative(repo, from)) });
}

async function packAndInstall(folder: string) {
  const [source, app] = [path.join(folder, "source"), path.join(folder, "app")];
  copyRepository(source);
  fs.mkdirSync(path.join(source, "node_modules"));
  for (const name of fs.readdirSync(path.join(repo, "node_modules"))) {
    const target = name === "@tickflame" ? path.join(source, "packages") : path.join(repo, "node_modules", name);
    fs.symlinkSync(target, path.join(source, "node_modules", name), "junction");
  }
  await npm(source, "pack", "--pack-destination", folder);
  fs.mkdirSync(app);
  fs.writeFileSync(path.join(app, "package.json"), "{}");
  await npm(app, "install", tarballIn(folder));
}

/** The folder with the tarball and its installation. The first test file to ask does the work. */
async function packedFolder() {
  const folder = path.join(inject("sharedFolder"), "packed");
  const outcome = path.join(folder, "outcome");
  if (claim(folder)) {
    fs.writeFileSync(`${outcome}.new`, await packAndInstall(folder).then(() => "", String));
    fs.renameSync(`${outcome}.new`, outcome);
  }
  while (!fs.existsSync(outcome)) await setTimeout(200);
  const failure = fs.readFileSync(outcome, "utf8");
  if (failure) throw new Error(failure);
  return folder;
}

const tarballIn = (folder: string) =>
  path.join(
    folder,
    fs.readdirSync(folder).find((name) => name.endsWith(".tgz"))!,
  );

export const packedTarball = async () => tarballIn(await packedFolder());

/** Gives a project the `node_modules` that installing the tarball makes. */
export async function installPacked(project: Project) {
  fs.cpSync(path.join(await packedFolder(), "app/node_modules"), project.path("node_modules"), {
    recursive: true,
    verbatimSymlinks: true,
  });
}

function claim(folder: string) {
  try {
    fs.mkdirSync(folder);
    return true;
  } catch (error: any) {
    if (error.code !== "EEXIST") throw error;
    return false;
  }
}
