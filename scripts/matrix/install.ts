// Packs the product, and lays out a row's project. Only node_modules is kept from one run to the next.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import spawn from "cross-spawn";
import type { Project } from "./project.ts";
import type { Release, Row } from "./row.ts";

export const repo: string = path.resolve(import.meta.dirname, "../..");

/** In node_modules. With a cache of an earlier run, a tool may not load the product at all. */
const NOT_KEPT = ["tickflame", ".cache", ".vite", ".vite-temp"];

const hashOf = (data: string | Buffer): string => createHash("sha256").update(data).digest("hex").slice(0, 10);

/** Rebuilds dist/. The tarball is named by its content, or npm would take an earlier one from its cache. */
export function pack(workFolder: string): string {
  const folder = path.join(workFolder, "packed");
  fs.rmSync(folder, { recursive: true, force: true });
  fs.mkdirSync(folder);
  const args = ["pack", "--loglevel=error", "--pack-destination", folder];
  const { status, stdout, stderr } = spawn.sync("npm", args, { cwd: repo, encoding: "utf8" });
  if (status !== 0) throw new Error(`npm pack failed:\n${stdout}${stderr}`);
  const packed = path.join(folder, fs.readdirSync(folder)[0]);
  const tarball = path.join(folder, `tickflame-${hashOf(fs.readFileSync(packed))}.tgz`);
  fs.renameSync(packed, tarball);
  return tarball;
}

export function folderOf({ fixture }: Row, { packages }: Release, workFolder: string): string {
  return path.join(workFolder, "projects", `${fixture}-${hashOf(packages.join(" "))}`);
}

/** npm is asked every time, so that a kept installation is still that of the newest release. */
export async function install(project: Project, row: Row, { packages }: Release, tarball: string): Promise<void> {
  fs.mkdirSync(project.dir, { recursive: true });
  const stale = fs.readdirSync(project.dir).filter((name) => name !== "node_modules");
  for (const name of [...stale, ...NOT_KEPT.map((name) => `node_modules/${name}`)]) {
    fs.rmSync(project.path(name), { recursive: true, force: true });
  }
  fs.cpSync(path.join(repo, "fixtures/toolchains", row.fixture), project.dir, { recursive: true });
  if (row.install) return row.install(project, [...packages, tarball]);
  await project.run(["npm", "install", "--prefix=.", "--save-dev", "--no-audit", "--no-fund", ...packages, tarball]);
}
