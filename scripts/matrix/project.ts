// A copy of a fixture with its tools installed: what a row runs commands in, and checks.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import type { Profile } from "@tickflame/profile";
import { readProfile } from "@tickflame/run";
import { type Finished, type Started, startProcess } from "./processes.ts";

/** What `npm run` and a test runner pass down, and a user's shell doesn't have. */
const NOT_INHERITED = /^(?:npm_|TICKFLAME_|VITEST|NODE_ENV$|NODE_OPTIONS$|INIT_CWD$|FORCE_COLOR$)/;
/** The summary of `run`, which comes last, and that of a plugin or a build, which may not. Any other message differs. */
const SUMMARY = /^tickflame: (?:[^:\n]+: [\d,]+ calls? of [^]*|(?:[\d,]+ calls? of|Instrumented functions ran) .*\n)/gm;
const QUIET = { NO_COLOR: "1", DO_NOT_TRACK: "1", NO_UPDATE_NOTIFIER: "1", npm_config_update_notifier: "false" };

/** A true warning about the machine, which says nothing of the tool or of counts. */
export const BUSY_MACHINE: RegExp = /^the samples missed or misplaced /;

export interface CommandOptions {
  env?: NodeJS.ProcessEnv;
  /** Relative to the project. */
  cwd?: string;
}

/** Takes out of a stream what differs between any two runs, such as times. */
export type Steady = (text: string) => string;

export class Project {
  readonly dir: string;
  /** What the row has compared so far. */
  readonly compared: Set<"calls" | "output"> = new Set();
  readonly #node: string;
  readonly #log: string;

  constructor(dir: string, node: string, log: string) {
    this.dir = dir;
    this.#node = node;
    this.#log = log;
  }

  path(...parts: string[]): string {
    return path.resolve(this.dir, ...parts);
  }

  read(file: string): string {
    return fs.readFileSync(this.path(file), "utf8");
  }

  write(file: string, text: string): void {
    fs.mkdirSync(path.dirname(this.path(file)), { recursive: true });
    fs.writeFileSync(this.path(file), text);
  }

  versionOf(packageName: string): string {
    return JSON.parse(this.read(`node_modules/${packageName}/package.json`)).version;
  }

  /** The PATH has the row's Node, and the project's own programs, `tickflame` among them. */
  start(command: string[], { env, cwd = "." }: CommandOptions = {}): Started {
    const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !NOT_INHERITED.test(name)));
    // The repository's own tools must not stand in for one that a row forgot.
    const system = process.env.PATH!.split(path.delimiter).filter((folder) => path.basename(folder) !== ".bin");
    const PATH = [this.path("node_modules/.bin"), path.dirname(this.#node), ...system].join(path.delimiter);
    return startProcess(command, this.path(cwd), { ...inherited, ...QUIET, PATH, ...env }, this.#log);
  }

  /** Fails unless the command exits with 0. For one that shouldn't, await `start(command).finished`. */
  async run(command: string[], options?: CommandOptions): Promise<Finished> {
    const result = await this.start(command, options).finished;
    const lastLines = (result.stdout + result.stderr).trimEnd().split("\n").slice(-20).join("\n");
    assert.ok(result.status === 0, `${command.join(" ")} ended with ${result.status}:\n${lastLines}`);
    return result;
  }

  /** Runs the command plain and then under `tickflame run`, expects the same output, and returns the recording. */
  async record(
    command: string[],
    { flags = [], steady, ...options }: CommandOptions & { flags?: string[]; steady?: Steady } = {},
  ): Promise<Profile> {
    const out = this.path(options.cwd ?? ".", ".tickflame");
    const plain = await this.run(command, options);
    fs.rmSync(out, { recursive: true, force: true });
    this.expectSameOutput(plain, await this.run(["tickflame", "run", ...flags, "--", ...command], options), steady);
    return this.profile(out);
  }

  /** The latest run of an output folder. It must be complete, and have no warning but those that match `allowed`. */
  profile(out = ".tickflame", allowed?: RegExp): Profile {
    const profile = readProfile(this.path(out));
    const warnings = profile.warnings.filter((warning) => !BUSY_MACHINE.test(warning) && !allowed?.test(warning));
    assert.ok(warnings.length === 0, `The run has warnings:\n${warnings.join("\n")}`);
    assert.ok(profile.complete, "The run isn't complete.");
    return profile;
  }

  /** Compares status, stdout and stderr, less tickflame's summary. Two strings, such as two pages, are compared whole. */
  expectSameOutput(plain: Finished | string, recorded: Finished | string, steady: Steady = (text) => text): void {
    const partsOf = (result: Finished | string): Finished => {
      if (typeof result === "string") return { status: 0, stdout: steady(result), stderr: "" };
      const stderr = result.stderr.replace(SUMMARY, "").trimEnd();
      return { status: result.status, stdout: steady(result.stdout), stderr: steady(stderr) };
    };
    const expected = partsOf(plain);
    assert.ok(expected.stdout + expected.stderr !== "", "The plain run printed nothing, so nothing was compared.");
    assert.deepEqual(partsOf(recorded), expected);
    this.compared.add("output");
  }

  /** `calls` has every function that ran in the files that match, as in `{ "src/sum.ts:3 sum": 20 }`. */
  expectCalls({ functions }: Profile, calls: Record<string, number>, files = /^src\//): void {
    assert.ok(Object.keys(calls).length > 0, "The row expects no call, so nothing was compared.");
    const found: Record<string, number> = {};
    for (const fn of functions.filter(({ file }) => files.test(file))) {
      let key = `${fn.file}:${fn.line} ${fn.name}`;
      // A function that is listed twice must not pass as one.
      while (key in found) key += " again";
      found[key] = fn.calls;
    }
    assert.deepEqual(found, calls);
    this.compared.add("calls");
  }
}
