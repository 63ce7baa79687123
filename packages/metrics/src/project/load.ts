// One compiler program for the whole project, references and workspaces included, so that there is one class hierarchy.
import { isBuiltin } from "node:module";
import path from "node:path";
import { TickflameError } from "@tickflame/profile";
import { ts } from "../compiler.ts";
import { isRequireCall } from "../syntax.ts";
import { type Config, findLayout } from "./configs.ts";
import { declaredEntries, givenEntries } from "./entries.ts";
import { type Package, packageFinder } from "./packages.ts";
import { isCodeFile, isInside } from "./paths.ts";
import { createResolver, MODULE_OPTIONS, type Resolve } from "./resolver.ts";
import { Sources } from "./sources.ts";

export interface Project {
  folder: string;
  program: ts.Program;
  checker: ts.TypeChecker;
  /** All the source code that is analysed. */
  code: ReadonlySet<ts.SourceFile>;
  /** The part of it that is counted. */
  counted: ts.SourceFile[];
  entries: ts.SourceFile[];
  sources: Sources;
  packageOf(folder: string): Package;
  /** The source file that an import names, if it is one of `code`. */
  importedFile(specifier: ts.StringLiteralLike): ts.SourceFile | undefined;
  /** Why an import has no types, if it has none. */
  importProblem(specifier: ts.StringLiteralLike): ImportProblem | undefined;
}

export type ImportProblem = "unresolved" | "untyped";

/** The compiler's lib files go by this folder wherever tickflame is installed, so that they are known by their names. */
const LIB_FOLDER = "/node_modules/typescript/lib";

function isRequired({ parent }: ts.StringLiteralLike): boolean {
  return isRequireCall(parent) || ts.isExternalModuleReference(parent);
}

/** Before TypeScript 6, a config without `types` got every `@types` package, and most projects still count on it. */
function globalTypeFiles({ folder, options }: Config): string[] {
  const withTypes = { configFilePath: `${folder}/tsconfig.json`, types: ["*"], ...options, ...MODULE_OPTIONS };
  return [...new Set([...ts.getAutomaticTypeDirectiveNames(withTypes, ts.sys), "node"])].flatMap((name) => {
    const found = ts.resolveTypeReferenceDirective(name, `${folder}/index.ts`, withTypes, ts.sys);
    return found.resolvedTypeReferenceDirective?.resolvedFileName ?? [];
  });
}

function programOptions(configs: Config[], hasNodeTypes: boolean): ts.CompilerOptions {
  const { options } = configs.find(({ fileNames }) => fileNames.length > 0) ?? configs[0];
  const usesDom = configs.some(({ options: { lib }, fileNames }) => fileNames.length > 0 && !lib);
  // A member that the config's `lib` leaves out is still there at run time, and so are `console` and `setTimeout`.
  const lib = new Set(["lib.esnext.d.ts", ...configs.flatMap((config) => config.options.lib ?? [])]);
  if (usesDom || !hasNodeTypes) lib.add("lib.dom.d.ts");
  const fixed = {
    noImplicitThis: true,
    noLib: false,
    noResolve: false,
    libReplacement: false,
    maxNodeModuleJsDepth: 0,
  };
  return { ...options, ...MODULE_OPTIONS, ...fixed, lib: [...lib], types: [] };
}

function createHost(
  options: ts.CompilerOptions,
  resolve: Resolve,
  isInPackage: (file: string) => boolean,
): ts.CompilerHost {
  const libs = path.dirname(ts.getDefaultLibFilePath(options));
  return {
    ...ts.createCompilerHost(options),
    jsDocParsingMode: ts.JSDocParsingMode.ParseForTypeInfo,
    getDefaultLibLocation: () => LIB_FOLDER,
    getDefaultLibFileName: () => `${LIB_FOLDER}/lib.esnext.d.ts`,
    getSourceFile(file, parseOptions) {
      const text = ts.sys.readFile(isInside(file, LIB_FOLDER) ? path.join(libs, path.basename(file)) : file);
      if (text === undefined) return undefined;
      const sourceFile = ts.createSourceFile(file, text, parseOptions);
      // Node gives each file a scope of its own. The compiler would merge all that import and export nothing.
      if (/\.jsx?$/.test(file) && isInPackage(file)) {
        (sourceFile as { externalModuleIndicator?: unknown }).externalModuleIndicator ??= true;
      }
      return sourceFile;
    },
    resolveModuleNameLiterals: (literals, file) =>
      literals.map((literal) => ({ resolvedModule: resolve(literal.text, file, isRequired(literal)) })),
  };
}

export function loadProject(given: string, entry: string[], warn: (text: string) => void): Project {
  const { folder, configs, partial } = findLayout(given, warn);
  const packageOf = packageFinder(folder, warn);
  const packageOfFile = (file: string): Package => packageOf(path.posix.dirname(file));
  const sources = new Sources(configs, packageOf);
  const packages = [...new Set([packageOf(folder), ...[...sources.files].map(packageOfFile)])];
  const entryNames =
    entry.length > 0 ? givenEntries(entry, folder, sources) : declaredEntries(packages, folder, sources);
  const resolve = createResolver(configs, sources, packages, packageOf);

  const typeFiles = configs.flatMap(globalTypeFiles);
  const hasNodeTypes = typeFiles.some((file) => file.includes("/@types/node/"));
  const options = programOptions(configs, hasNodeTypes);
  const rootNames = [...new Set([...configs.flatMap(({ fileNames }) => fileNames), ...entryNames, ...typeFiles])];
  const host = createHost(options, resolve, (file) => Object.keys(packageOfFile(file).manifest).length > 0);
  const program = ts.createProgram({ rootNames, options, host });
  const checker = program.getTypeChecker();

  for (const file of sources.files) if (!program.getSourceFile(file)) warn(`${file} could not be read.`);
  const isDependency = (file: string): boolean => path.posix.relative(folder, file).includes("node_modules/");
  const code = new Set(
    program.getSourceFiles().filter(({ fileName }) => isCodeFile(fileName) && !isDependency(fileName)),
  );
  const counted = [...code].filter(
    ({ fileName }) => isInside(fileName, folder) || (!partial && sources.files.has(fileName)),
  );
  if (counted.length === 0) {
    throw new TickflameError(
      `There is no JavaScript or TypeScript source in ${folder}. Name a project's folder or its tsconfig.json, ` +
        `and check the config's "include" and "files".`,
    );
  }

  const resolvedName = (specifier: ts.StringLiteralLike): string | undefined =>
    resolve(specifier.text, specifier.getSourceFile().fileName, isRequired(specifier))?.resolvedFileName;
  return {
    folder,
    program,
    checker,
    code,
    counted,
    entries: [...new Set(entryNames)].flatMap((name) => program.getSourceFile(name) ?? []),
    sources,
    packageOf,
    importedFile(specifier) {
      const name = resolvedName(specifier);
      const file = name === undefined ? undefined : program.getSourceFile(name);
      return file && code.has(file) ? file : undefined;
    },
    importProblem(specifier) {
      if (checker.getSymbolAtLocation(specifier)) return undefined;
      if (isBuiltin(specifier.text)) return hasNodeTypes ? undefined : "untyped";
      const name = resolvedName(specifier);
      if (name === undefined) return "unresolved";
      return program.getSourceFile(name) ? undefined : "untyped";
    },
  };
}
