import path from "node:path";
import type ts from "typescript";
import { diagnosticError, loadCompiler } from "./compiler.ts";
import type { ProjectConfig } from "./tsconfig.ts";
import { withVersionDefaults } from "./version-defaults.ts";

export type ModuleFormat = "module" | "commonjs";

export interface CompilerSettings {
  options: ts.CompilerOptions;
  /** Whether `import()` of a compiled CommonJS file should give its exports, as under tsx and bundlers. */
  unwrapsDynamicImports: boolean;
  /** The target is ES5, though the project never named it. */
  assumesEs5: boolean;
}

/** Options that change what the JavaScript does, or how imports are found. The rest are about checking and layout. */
const INHERITED = [
  "baseUrl",
  "customConditions",
  "downlevelIteration",
  "emitDecoratorMetadata",
  "jsxFactory",
  "jsxFragmentFactory",
  "jsxImportSource",
  "reactNamespace",
  "rootDirs",
  "strictNullChecks",
  "typeRoots",
  "verbatimModuleSyntax",
];

/** @param listFiles Whether to walk the disk for `fileNames`. */
export function parseConfig(config: ProjectConfig | undefined, listFiles: boolean): ts.ParsedCommandLine {
  const ts = loadCompiler();
  const { sys } = ts as unknown as { sys: ts.ParseConfigHost };
  if (!config) return { options: {}, fileNames: [], errors: [] };
  // The reader that spares loading TypeScript passes over a syntax error, and with it the options that follow.
  const { error } = ts.readConfigFile(config.path, sys.readFile);
  if (error) throw diagnosticError(error);
  const host = listFiles ? sys : { ...sys, readDirectory: () => [] };
  return ts.parseJsonConfigFileContent(config.json, host, path.dirname(config.path), undefined, config.path);
}

/** Node can't run JSX, so a project that leaves it to a bundler gets what that bundler would choose. */
function jsxOf(given: ts.CompilerOptions, config: ProjectConfig | undefined): ts.JsxEmit {
  const { JsxEmit } = loadCompiler();
  if (given.jsx === JsxEmit.React || given.jsx === JsxEmit.ReactJSX || given.jsx === JsxEmit.ReactJSXDev) {
    return given.jsx;
  }
  const automatic = given.jsxImportSource || (given.jsx && !given.jsxFactory && config?.hasReactRuntime);
  return automatic ? JsxEmit.ReactJSX : JsxEmit.React;
}

/** `paths` that were inherited are relative to the config that declared them, which only `aliases` knows. */
function absolutePaths(config: ProjectConfig | undefined): ts.MapLike<string[]> | undefined {
  const paths = config?.json.compilerOptions?.paths;
  return paths && Object.fromEntries(Object.keys(paths).map((pattern) => [pattern, config.aliases(pattern)]));
}

/**
 * The project's options, changed only as far as plain Node needs. Without a tsconfig they follow tsx.
 *
 * @param standsForTsc False where the output takes the place of what tsx would run.
 */
export function compilerSettings(
  config: ProjectConfig | undefined,
  format: ModuleFormat,
  standsForTsc: boolean,
): CompilerSettings {
  const { ModuleDetectionKind, ModuleKind, ModuleResolutionKind, NewLineKind, ScriptTarget } = loadCompiler();
  const given = parseConfig(config, false).options;
  const followsNode = !!given.module && given.module >= ModuleKind.Node16 && given.module <= ModuleKind.NodeNext;
  const isBefore6 = (config?.typescriptMajor ?? 6) < 6;
  const isEmitted = standsForTsc && !given.noEmit && !given.emitDeclarationOnly;
  const module = given.module ?? (isBefore6 && isEmitted ? ModuleKind.CommonJS : undefined);
  const requiresImports = format === "commonjs" && module === ModuleKind.CommonJS;
  // Node could run what `tsc` emits for such a project.
  const runsAsEmitted = isEmitted && (requiresImports || (format === "module" && module !== ModuleKind.CommonJS));
  const defaults = withVersionDefaults(given, config?.typescriptMajor, runsAsEmitted);
  // Before TypeScript 6, `import * as f` of a CommonJS function could be called unless a project asked for interop.
  const interopByDefault = !requiresImports || !isBefore6;
  const options: ts.CompilerOptions = {
    ...Object.fromEntries(INHERITED.filter((name) => name in given).map((name) => [name, given[name]])),
    ...defaults,
    // Later targets leave in decorators and `using`, which Node 20 can't run.
    target: Math.min(defaults.target, ScriptTarget.ES2022),
    // NodeNext emits whichever format a file is said to have, and keeps `import()`.
    module: requiresImports ? ModuleKind.CommonJS : ModuleKind.NodeNext,
    moduleResolution: ModuleResolutionKind.Bundler,
    moduleDetection: given.moduleDetection ?? (followsNode ? ModuleDetectionKind.Force : ModuleDetectionKind.Legacy),
    esModuleInterop: given.esModuleInterop ?? interopByDefault,
    jsx: jsxOf(given, config),
    paths: absolutePaths(config),
    types: given.emitDecoratorMetadata ? given.types : [],
    // Decorator metadata is the only output that depends on built-in types.
    noLib: !given.emitDecoratorMetadata,
    lib: given.emitDecoratorMetadata ? ["lib.esnext.d.ts"] : undefined,
    // Inlining a const enum would also drop the import of its file, which tsx keeps.
    isolatedModules: config ? given.isolatedModules : true,
    preserveConstEnums: true,
    resolveJsonModule: false,
    allowImportingTsExtensions: true,
    allowNonTsExtensions: true,
    suppressOutputPathCheck: true,
    noCheck: true,
    sourceMap: true,
    newLine: NewLineKind.LineFeed,
  };
  return {
    options,
    unwrapsDynamicImports: format === "commonjs" && !requiresImports && !followsNode,
    assumesEs5: given.target === undefined && options.target === ScriptTarget.ES5,
  };
}
