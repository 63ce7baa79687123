// Finds and reads a file's tsconfig without loading TypeScript, so that a cached build never pays for the compiler.
import { createHash } from "node:crypto";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { messageOf, TickflameError } from "@tickflame/profile";
import type * as GetTsconfig from "get-tsconfig";

export interface ProjectConfig {
  path: string;
  /** With `extends` applied. */
  json: GetTsconfig.TsConfigJsonResolved;
  /** The major version of the project's own TypeScript, on which some defaults depend. */
  typescriptMajor: number | undefined;
  hasReactRuntime: boolean;
  /** Changes whenever anything here does. */
  cacheKey: string;
  /** The absolute paths that `paths` and `baseUrl` offer for a bare specifier. */
  aliases(specifier: string): string[];
}

interface LoadedConfig extends ProjectConfig {
  includes(file: string): boolean;
}

export type ConfigFinder = (file: string) => ProjectConfig | undefined;

function resolveFrom(file: string, specifier: string): string | undefined {
  try {
    return createRequire(file).resolve(specifier);
  } catch {
    return undefined;
  }
}

function readManifest(file: string | undefined): Record<string, unknown> {
  try {
    return JSON.parse(new TextDecoder().decode(fs.readFileSync(file!))) ?? {};
  } catch {
    return {};
  }
}

const majorOf = (version: unknown): number | undefined => Number(/^[\^~=v]?(\d+)/.exec(`${version}`)?.[1]) || undefined;

function installedMajor(configPath: string): number | undefined {
  return majorOf(readManifest(resolveFrom(configPath, "typescript/package.json")).version);
}

/** For a project whose development dependencies aren't installed. */
function declaredMajor(folder: string): number | undefined {
  const { dependencies, devDependencies } = readManifest(path.join(folder, "package.json"));
  const major = majorOf(Object.assign({}, dependencies, devDependencies as { typescript?: string }).typescript);
  return major ?? (path.dirname(folder) === folder ? undefined : declaredMajor(path.dirname(folder)));
}

function loadConfig(configPath: string): LoadedConfig {
  const { parseTsconfig, createFilesMatcher, createPathsMatcher }: typeof GetTsconfig = require("get-tsconfig");
  try {
    const json = parseTsconfig(configPath);
    const withJs = { ...json, compilerOptions: { ...json.compilerOptions, allowJs: true } };
    const matchFile = createFilesMatcher({ path: configPath, config: withJs });
    const aliases = createPathsMatcher({ path: configPath, config: json }) ?? (() => []);
    const typescriptMajor = installedMajor(configPath) ?? declaredMajor(path.dirname(configPath));
    const hasReactRuntime = resolveFrom(configPath, "react/jsx-runtime") !== undefined;
    const identity = JSON.stringify([configPath, json, typescriptMajor, hasReactRuntime]);
    return {
      path: configPath,
      json,
      typescriptMajor,
      hasReactRuntime,
      cacheKey: createHash("sha256").update(identity).digest("hex").slice(0, 16),
      aliases,
      includes: (file) => matchFile(file.replaceAll(path.sep, "/")) !== undefined,
    };
  } catch (error) {
    const reason = messageOf(error).replace(/\.$/, "");
    throw new TickflameError(`Cannot use ${configPath}: ${reason}. Correct it, or install what it extends.`);
  }
}

/** A config never meant for a file still lends it paths and decorators, but must not keep its type-only imports. */
function lend(config: ProjectConfig): ProjectConfig {
  const drops = { verbatimModuleSyntax: false, preserveValueImports: false, importsNotUsedAsValues: "remove" } as const;
  const compilerOptions = { ...config.json.compilerOptions, ...drops };
  return { ...config, json: { ...config.json, compilerOptions }, cacheKey: `${config.cacheKey} lent` };
}

/** Finds the nearest tsconfig, or the project among its references that includes the file. It remembers all it reads. */
export function createConfigFinder(): ConfigFinder {
  const byPath = new Map<string, LoadedConfig>();
  const byFolder = new Map<string, string | undefined>();

  function load(configPath: string): LoadedConfig {
    const config = byPath.get(configPath) ?? loadConfig(configPath);
    byPath.set(configPath, config);
    return config;
  }

  function nearest(folder: string): string | undefined {
    if (path.basename(folder) === "node_modules") return undefined;
    if (!byFolder.has(folder)) {
      const own = ["tsconfig.json", "jsconfig.json"].map((name) => path.join(folder, name)).find(fs.existsSync);
      byFolder.set(folder, own ?? (path.dirname(folder) === folder ? undefined : nearest(path.dirname(folder))));
    }
    return byFolder.get(folder);
  }

  function including(config: LoadedConfig, file: string, seen: Set<LoadedConfig>): LoadedConfig | undefined {
    if (config.includes(file)) return config;
    seen.add(config);
    for (const reference of config.json.references ?? []) {
      const target = path.resolve(path.dirname(config.path), reference.path);
      const configPath = target.endsWith(".json") ? target : path.join(target, "tsconfig.json");
      if (!byPath.has(configPath) && !fs.existsSync(configPath)) continue;
      const found = seen.has(load(configPath)) ? undefined : including(load(configPath), file, seen);
      if (found) return found;
    }
    return undefined;
  }

  const lent = new Map<ProjectConfig, ProjectConfig>();
  return (file) => {
    const configPath = nearest(path.dirname(file));
    if (!configPath) return undefined;
    const config = load(configPath);
    // `files` lists only entry points, and stands for whatever they import.
    const found = including(config, file, new Set()) ?? (config.json.files?.length ? config : lent.get(config));
    if (found) return found;
    lent.set(config, lend(config));
    return lent.get(config);
  };
}
