// package.json and imports name built files, which may not exist yet. This finds the sources that they are built from.
import path from "node:path";
import { ts } from "../compiler.ts";
import type { Config } from "./configs.ts";
import type { Package } from "./packages.ts";
import { isCodeFile, isInside, stemOf } from "./paths.ts";

const OUTPUT_FOLDERS = new Set(["dist", "build", "out", "lib", "esm", "cjs", "es", "types", "bin"]);

function commonFolder(files: string[], fallback: string): string {
  let folder = files.length > 0 ? path.posix.dirname(files[0]) : fallback;
  for (const file of files) {
    while (!isInside(file, folder) && folder !== path.posix.dirname(folder)) folder = path.posix.dirname(folder);
  }
  return folder;
}

export class Sources {
  readonly files: ReadonlySet<string>;
  readonly #byStem = new Map<string, string[]>();
  readonly #outputs: { output: string; inputs: string[] }[];
  readonly #packageOf: (folder: string) => Package;

  constructor(configs: Config[], packageOf: (folder: string) => Package) {
    this.#packageOf = packageOf;
    this.files = new Set(configs.flatMap(({ fileNames }) => fileNames.filter(isCodeFile)));
    for (const file of this.files) this.#byStem.set(stemOf(file), [...(this.#byStem.get(stemOf(file)) ?? []), file]);
    this.#outputs = configs.flatMap(({ folder, options, fileNames }) => {
      const inputs = [options.rootDir ?? commonFolder(fileNames.filter(isCodeFile), folder), folder];
      return [options.outDir, options.declarationDir].flatMap((output) => (output ? [{ output, inputs }] : []));
    });
  }

  /** Where the source of a file would be, without its extension, likeliest first. */
  #stemsOf(file: string): string[] {
    const stem = stemOf(file);
    const stems = [stem];
    for (const { output, inputs } of this.#outputs) {
      if (isInside(`${stem}/`, output)) stems.push(...inputs.map((input) => input + stem.slice(output.length)));
    }
    const { folder } = this.#packageOf(path.posix.dirname(file));
    const steps = path.posix.relative(folder, stem).split("/");
    // A bundler's config is out of sight, so `dist/cjs/a.js` is taken to come from `src/a`, `source/a` or `a`.
    for (let skip = 1; OUTPUT_FOLDERS.has(steps[0]) && skip < steps.length && skip <= 2; skip++) {
      stems.push(...["src", "source", "."].map((input) => path.posix.join(folder, input, ...steps.slice(skip))));
    }
    return stems;
  }

  /** A bundle's map lists its entry module last. */
  #throughSourceMap(file: string): string | undefined {
    const text = ts.sys.readFile(`${file}.map`);
    if (text === undefined) return undefined;
    try {
      const { sources, sourceRoot }: { sources: string[]; sourceRoot?: string } = JSON.parse(text);
      const paths = sources.map((source) => path.posix.join(path.posix.dirname(file), sourceRoot ?? "", source));
      return paths.findLast((source) => this.files.has(source));
    } catch {
      return undefined;
    }
  }

  /** The source file that a path stands for. The path may leave out its extension or its `/index`. */
  sourceOf(file: string): string | undefined {
    if (this.files.has(file)) return file;
    const moduleKind = (name: string): string | undefined => /\.([cm])[jt]s$/.exec(name)?.[1];
    const stems = this.#stemsOf(file.replace(/\/$/, ""));
    for (const stem of stemOf(file) === file ? stems.flatMap((each) => [each, `${each}/index`]) : stems) {
      const found = this.#byStem.get(stem);
      if (found) return found.find((source) => moduleKind(source) === moduleKind(file)) ?? found[0];
    }
    return this.#throughSourceMap(file);
  }

  /** The sources of a pattern of package.json's `exports`, in which `*` stands for any text. */
  sourcesOfPattern(pattern: string): string[] {
    for (const stem of this.#stemsOf(pattern)) {
      const [before, after = ""] = stem.split("*");
      const found = [...this.files].filter((file) => file.startsWith(before) && stemOf(file).endsWith(after));
      if (found.length > 0) return found;
    }
    return [];
  }
}
