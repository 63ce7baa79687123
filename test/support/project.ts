import { spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll } from "vitest";

export const repo = path.resolve(import.meta.dirname, "../..");
export const cli = path.join(repo, "dist/cli.cjs");
/** The Node that runs the programs under test. */
export const nodeBinary = process.env.TICKFLAME_TEST_NODE ?? process.execPath;

/** Programs under test reach no network, and reading extra certificates doubles the time that Node 20 takes to start. */
const NOT_INHERITED = /^(?:TICKFLAME_|VITEST|NODE_ENV$|NODE_EXTRA_CA_CERTS$)/;

const folders: string[] = [];
afterAll(() => {
  for (const folder of folders.splice(0)) fs.rmSync(folder, { recursive: true, force: true });
});

export interface Finished {
  status: number | null;
  signal: string | null;
  stdout: string;
  stderr: string;
}

/** A temporary project with a lock file, so that it is its own root. It is deleted after the test file. */
export function makeProject(files: Record<string, string | Uint8Array> = {}) {
  const dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "tickflame-")));
  folders.push(dir);

  function start(command: string, args: string[], options: { env?: NodeJS.ProcessEnv; cwd?: string } = {}) {
    const inherited = Object.entries(process.env).filter(([name]) => !NOT_INHERITED.test(name));
    const PATH = path.dirname(nodeBinary) + path.delimiter + process.env.PATH;
    const env = { ...Object.fromEntries(inherited), PATH, ...options.env };
    const child = spawn(command, args, { cwd: path.resolve(dir, options.cwd ?? "."), env });
    const output = { stdout: "", stderr: "" };
    child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
    const finished = new Promise<Finished>((resolve, reject) => {
      child.on("error", reject).on("close", (status, signal) => resolve({ status, signal, ...output }));
    });
    /** Resolves once stdout holds the text. */
    const printed = (text: string) =>
      new Promise<void>((resolve, reject) => {
        const check = () => output.stdout.includes(text) && resolve();
        check();
        child.stdout.on("data", check);
        finished.then(() => reject(new Error(`Ended before printing ${text}:\n${output.stderr}`)), reject);
      });
    return { child, output, finished, printed };
  }
  type Options = Parameters<typeof start>[2];

  const project = {
    dir,
    start,
    path: (...parts: string[]) => path.join(dir, ...parts),
    read: (file: string) => fs.readFileSync(path.join(dir, file), "utf8"),
    exists: (file: string) => fs.existsSync(path.join(dir, file)),
    write(more: Record<string, string | Uint8Array>) {
      for (const [file, content] of Object.entries(more)) {
        fs.mkdirSync(path.dirname(path.join(dir, file)), { recursive: true });
        fs.writeFileSync(path.join(dir, file), content);
      }
    },
    /** Makes `tickflame`, or any package that the repository has installed, resolvable from the project. */
    link(...names: string[]) {
      for (const name of names) {
        const link = path.join(dir, "node_modules", name);
        fs.mkdirSync(path.dirname(link), { recursive: true });
        fs.symlinkSync(name === "tickflame" ? repo : path.join(repo, "node_modules", name), link, "junction");
      }
    },
    run: (command: string, args: string[], options?: Options) => start(command, args, options).finished,
    node: (args: string[], options?: Options) => project.run(nodeBinary, args, options),
    tickflame: (args: string[], options?: Options) => project.node([cli, ...args], options),
  };
  project.write({ "package-lock.json": "{}", ...files });
  return project;
}

export type Project = ReturnType<typeof makeProject>;
