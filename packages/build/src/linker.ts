// Decides what each import specifier of a file must say in the output.
import fs from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import path from "node:path";
import { unescape } from "node:querystring";
import { RUNTIME_FOLDER } from "@tickflame/transform/selection";
import {
  carriedOutput,
  isDependency,
  isInside,
  mirrorOf,
  needsCompiling,
  specifierOf,
  stemOf,
  withJavaScriptExtension,
} from "./layout.ts";
import type { Layout } from "./layout.ts";
import { resolveInScope } from "./package-scope.ts";
import type { PackageScope } from "./package-scope.ts";
import { findModuleFile, isFileOnDisk, isRelative, resolveImport } from "./typescript/resolve-import.ts";
import type { ProjectConfig } from "./typescript/tsconfig.ts";

/** `url` is the first argument of `new URL(..., import.meta.url)`, which is how a worker's script is named. */
export type ImportKind = "import" | "require" | "url";

export interface Link {
  specifier: string;
  /** An ES module must ask for JSON by its type. */
  isJson?: boolean;
  /** A file that isn't among the sources, and must be brought into the output. */
  carries?: string;
  /** A file that isn't among the sources, and is loaded from where it stands. */
  leaves?: string;
}

export interface Importer {
  source: string;
  output: string;
  config: ProjectConfig | undefined;
  scope: PackageScope | undefined;
  /** Whether it passes through the compiler, whose users write specifiers more loosely than Node allows. */
  compiles: boolean;
}

export interface Linker {
  /** Undefined if the specifier can stay as it is. */
  link(specifier: string, kind: ImportKind): Link | undefined;
  /** The stems of the paths that the specifiers so far could mean, found or not. */
  stems: Set<string>;
  /** The paths outside the sources that the answers so far depend on. */
  consulted: Set<string>;
}

const COMPUTED_IMPORT = /\b(?:require|import)\((?!\s*["'][^"']*["']\s*[,)])/;

/** A file that looks beside itself would not find what it wants in a copy. */
function dependsOnItsPlace(file: string): boolean {
  if (!/\.[cm]?js$/.test(file)) return true;
  const code = fs.readFileSync(file, "latin1");
  return /\b(?:__dirname|__filename|import\.meta)\b/.test(code) || COMPUTED_IMPORT.test(code);
}

/** `imports` and `exports` usually name what tsc would write, where the source is wanted. */
function fromOutDir(file: string, config: ProjectConfig | undefined, base: string): string | undefined {
  const { outDir, rootDir } = config?.json.compilerOptions ?? {};
  if (!config || !outDir) return undefined;
  const [built, sources] = [outDir, rootDir ?? base].map((folder) => path.resolve(config.path, "..", folder));
  return isInside(built, file) ? path.join(sources, path.relative(built, file)) : undefined;
}

/** Bundlers and tsx let `lodash/get` mean `lodash/get.js`. */
function completePackagePath(specifier: string, importer: string): string {
  const name = /^(?:@[^/]+\/)?[^/@#:]+(?=\/.)/.exec(specifier)?.[0];
  const manifest = (name ? createRequire(importer).resolve.paths(specifier) : undefined)
    ?.map((modules) => path.join(modules, name as string, "package.json"))
    .find(isFileOnDisk);
  if (!name || !manifest || /"exports"\s*:/.test(fs.readFileSync(manifest, "utf8"))) return specifier;
  const file = findModuleFile(path.join(manifest, "..", specifier.slice(name.length)), false);
  return file && !needsCompiling(file) ? name + specifierOf(manifest, file, true).slice(1) : specifier;
}

export function createLinker({ out, base, outputs }: Layout, importer: Importer): Linker {
  const { source, output, config, scope, compiles } = importer;
  const written = path.join(out, output);
  const stems = new Set<string>();
  const consulted = new Set<string>();
  const isFile = (file: string): boolean => outputs.has(file) || isFileOnDisk(file);

  /** `named` is the path that Node itself would take the specifier to mean, in the output. */
  function linkToFile(found: string, specifier: string, kind: ImportKind, named?: string): Link | undefined {
    const file = outputs.has(found) ? found : fs.realpathSync(found);
    stems.add(stemOf(base, file));
    const link: Link = { specifier, isJson: kind === "import" && file.endsWith(".json") };
    let target = outputs.get(file);
    if (target === undefined) {
      if (isInside(out, file)) return undefined;
      consulted.add(file);
      const inPackage = isDependency(path.relative(base, file));
      const mustCarry = isInside(base, file) || needsCompiling(file) || file.endsWith(".json");
      if (inPackage || (!mustCarry && dependsOnItsPlace(file))) link.leaves = file;
      else [link.carries, target] = [file, carriedOutput(base, file)];
    }
    const place = target === undefined ? file : path.join(out, target);
    const guessed = kind === "require" ? [".js", ".json", `${path.sep}index.js`] : [];
    const isFound = named !== undefined && ["", ...guessed].some((added) => path.resolve(named) + added === place);
    if (!isFound) link.specifier = specifierOf(written, place, kind !== "require");
    return isFound && !link.isJson && !link.carries && !link.leaves ? undefined : link;
  }

  function linkRelative(specifier: string, kind: ImportKind): Link | undefined {
    const query = kind === "require" ? "" : (/[?#].*/s.exec(specifier)?.[0] ?? "");
    const bare = kind === "require" ? specifier : unescape(specifier.slice(0, specifier.length - query.length));
    const meant = path.resolve(source, "..", bare);
    stems.add(stemOf(base, meant));
    const found = resolveImport(bare, source, undefined, isFile);
    if (!found && !isInside(base, meant)) consulted.add(meant);
    if (!found || (kind === "url" && !(needsCompiling(found) && path.extname(bare)))) return undefined;
    const link = linkToFile(found, specifier, kind, path.resolve(written, "..", bare));
    return link && link.specifier !== specifier ? { ...link, specifier: link.specifier + query } : link;
  }

  function linkInScope(meant: string, specifier: string, kind: ImportKind): Link | undefined {
    for (const target of [fromOutDir(meant, config, base) ?? meant, meant]) {
      stems.add(stemOf(base, target));
      const found = findModuleFile(target, needsCompiling(source), isFile);
      if (!found) continue;
      // Left to the output's own package.json where that can say it, so that conditions are still chosen at run time.
      const isMirrored = isInside(base, source) && isInside(base, meant) && !needsCompiling(specifier);
      const named = isMirrored ? path.join(out, mirrorOf(base, withJavaScriptExtension(meant))) : undefined;
      return linkToFile(found, specifier, kind, named);
    }
    return undefined;
  }

  function link(specifier: string, kind: ImportKind): Link | undefined {
    if (isBuiltin(specifier) || specifier.includes(`/${RUNTIME_FOLDER}/`) || specifier.includes("\0")) return undefined;
    if (isRelative(specifier)) return linkRelative(specifier, kind);
    if (kind === "url")
      return /^[^:/]+\.[cm]?[jt]sx?$/.test(specifier) ? linkRelative(`./${specifier}`, kind) : undefined;
    if (specifier === "tickflame/runtime") {
      const runtime = path.join(out, RUNTIME_FOLDER, kind === "import" ? "runtime.mjs" : "runtime.cjs");
      return { specifier: specifierOf(written, runtime, kind === "import") };
    }
    for (const alias of config?.aliases(specifier) ?? []) stems.add(stemOf(base, alias));
    const aliased = resolveImport(specifier, source, config, isFile);
    if (aliased && !isDependency(path.relative(base, aliased))) return linkToFile(aliased, specifier, kind);
    const meant = scope && resolveInScope(scope, specifier, kind);
    if (meant) return linkInScope(meant, specifier, kind);
    if (kind === "require" || !compiles) return undefined;
    const completed = completePackagePath(specifier, source);
    const isJson = completed.endsWith(".json");
    return completed !== specifier || isJson ? { specifier: completed, isJson } : undefined;
  }

  const answers = new Map<string, Link | undefined>();
  return {
    stems,
    consulted,
    link(specifier, kind) {
      const key = `${kind} ${specifier}`;
      if (!answers.has(key)) answers.set(key, link(specifier, kind));
      return answers.get(key);
    },
  };
}
