import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { makeProject, type Project, repo } from "./project.ts";

const require = createRequire(path.join(repo, "package.json"));

export const EMITTERS = ["text", "babel"] as const;
export type Emitter = (typeof EMITTERS)[number];

/** Instruments through the built package's public entry points. Types and JSX stay, and so do line numbers. */
export function instrumentWith(emitter: Emitter, code: string, filename: string, options: object): string {
  if (emitter === "text") return require("tickflame").transform(code, { ...options, filename, sourceMap: false }).code;
  const dialect = /\.[cm]?ts$/.test(filename) ? ["typescript"] : filename.endsWith(".tsx") ? ["typescript", "jsx"] : [];
  return require("@babel/core").transformSync(code, {
    filename,
    configFile: false,
    babelrc: false,
    retainLines: true,
    compact: false,
    sourceType: "unambiguous",
    parserOpts: {
      allowReturnOutsideFunction: true,
      errorRecovery: dialect.length > 0,
      plugins: [...dialect, "decorators", "decoratorAutoAccessors", "explicitResourceManagement"],
    },
    plugins: [[require("tickflame/babel"), options]],
  }).code;
}

export function readFolder(folder: string): Record<string, string> {
  const files = fs.readdirSync(folder, { recursive: true, encoding: "utf8" });
  return Object.fromEntries(
    files
      .filter((file) => fs.statSync(path.join(folder, file)).isFile())
      .map((file) => [file.replaceAll(path.sep, "/"), fs.readFileSync(path.join(folder, file), "utf8")]),
  );
}

/** A project that holds these files, with the scripts among them instrumented. */
export function instrumentedProject(emitter: Emitter, files: Record<string, string>, options: object = {}): Project {
  const project = makeProject();
  project.link("tickflame");
  const selection = { ...options, root: project.dir };
  for (const [file, code] of Object.entries(files)) {
    const isScript = /\.[cm]?[jt]sx?$/.test(file);
    project.write({ [file]: isScript ? instrumentWith(emitter, code, project.path(file), selection) : code });
  }
  return project;
}
