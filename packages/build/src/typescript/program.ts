import fs from "node:fs";
import path from "node:path";
import remapping from "@jridgewell/remapping";
import type { EncodedSourceMap, SourceMapInput } from "@jridgewell/remapping";
import { withoutMapComment } from "@tickflame/profile/map-comment";
import type ts from "typescript";
import { commonjsInterop, hasTopLevelAwait } from "./commonjs-interop.ts";
import { diagnosticError, loadCompiler } from "./compiler.ts";
import { compilerSettings, parseConfig } from "./compiler-options.ts";
import type { ModuleFormat } from "./compiler-options.ts";
import type { ProjectConfig } from "./tsconfig.ts";
import { keepUnusedImports } from "./version-defaults.ts";

export interface ProgramOptions {
  config: ProjectConfig | undefined;
  format: ModuleFormat;
  /** Whether imported files are read from disk, for re-exported types, ambient const enums and decorator metadata. */
  readsImports: boolean;
  /** Whether a relative import of `.ts`, even a computed one, is to name `.js`. */
  renamesImports?: boolean;
  /** Whether the output takes the place of a build by `tsc`, and not of what tsx would run. */
  standsForTsc?: boolean;
}

export interface Compiled {
  /** Without a `sourceMappingURL`. */
  code: string;
  /** To the file, by its absolute path, or through the input map to that map's sources. */
  map: EncodedSourceMap;
  /** The file awaits at its top level, so it cannot run as CommonJS. */
  needsModule: boolean;
}

export interface CompilingProgram {
  compile(filename: string, inputSourceMap?: object | null): Compiled;
  /** The files that were read, besides those given. */
  dependencies: string[];
  /** As in `CompilerSettings`. */
  assumesEs5: boolean;
}

const LIB_FOLDER = "/tickflame-lib";
const DECLARATION_FILE = /\.d\.(?:[^./]+\.)?[cm]?ts$/;

function slashed(file: string): string {
  return file.replaceAll(path.sep, "/");
}

function createHost(texts: Map<string, string>, format: ModuleFormat, options: ts.CompilerOptions): ts.CompilerHost {
  const ts = loadCompiler();
  const { sys } = ts;
  const libs = path.dirname(ts.getDefaultLibFilePath(options));
  const readFile = (file: string): string | undefined =>
    texts.get(file) ?? sys.readFile(file.startsWith(LIB_FOLDER) ? libs + file.slice(LIB_FOLDER.length) : file);
  return {
    readFile,
    fileExists: (file) => texts.has(file) || sys.fileExists(file),
    directoryExists: sys.directoryExists,
    getDirectories: sys.getDirectories,
    realpath: sys.realpath,
    getSourceFile(file, given) {
      const text = readFile(file);
      if (text === undefined) return undefined;
      const ownFormat = format === "module" ? ts.ModuleKind.ESNext : ts.ModuleKind.CommonJS;
      const parsing = given as ts.CreateSourceFileOptions;
      return ts.createSourceFile(file, text, texts.has(file) ? { ...parsing, impliedNodeFormat: ownFormat } : parsing);
    },
    jsDocParsingMode: ts.JSDocParsingMode.ParseNone,
    getDefaultLibLocation: () => LIB_FOLDER,
    getDefaultLibFileName: () => `${LIB_FOLDER}/lib.esnext.d.ts`,
    getCurrentDirectory: () => process.cwd(),
    getCanonicalFileName: (file) => file,
    useCaseSensitiveFileNames: () => true,
    getNewLine: () => "\n",
    writeFile() {},
  };
}

/** Prepares to compile files that share a tsconfig and a format. `files` maps absolute paths to their text. */
export function createCompilingProgram(files: Map<string, string>, given: ProgramOptions): CompilingProgram {
  const ts = loadCompiler();
  const { config, format } = given;
  const { options, unwrapsDynamicImports, assumesEs5 } = compilerSettings(config, format, given.standsForTsc ?? false);
  const promisesIsolation = config && (options.isolatedModules || options.verbatimModuleSyntax);
  const readsImports = given.readsImports && (!promisesIsolation || !!options.emitDecoratorMetadata);
  const texts = new Map([...files].map(([file, text]) => [slashed(file), text]));
  options.allowJs = [...texts.keys()].some((file) => !/\.[cm]?tsx?$/.test(file));
  options.rewriteRelativeImportExtensions = given.renamesImports;
  if (!readsImports) Object.assign(options, { noResolve: true, isolatedModules: true, types: [] });

  const declarations = readsImports ? parseConfig(config, true).fileNames.filter((f) => DECLARATION_FILE.test(f)) : [];
  const host = createHost(texts, format, options);
  const program = ts.createProgram([...texts.keys(), ...declarations], options, host);
  const transformers = {
    before: keepUnusedImports(config),
    after: format === "commonjs" ? [commonjsInterop(unwrapsDynamicImports)] : [],
  };

  return {
    assumesEs5,
    dependencies: program
      .getSourceFiles()
      .map(({ fileName }) => fileName)
      .filter((file) => !texts.has(file) && fs.existsSync(file))
      .map((file) => path.resolve(file)),
    compile(filename, inputSourceMap) {
      const file = program.getSourceFile(slashed(filename)) as ts.SourceFile;
      const [problem] = program.getSyntacticDiagnostics(file);
      if (problem) throw diagnosticError(problem);
      const written = { code: "", map: "" };
      const write = (name: string, text: string): void => {
        written[name.endsWith(".map") ? "map" : "code"] = text;
      };
      program.emit(file, write, undefined, false, transformers);
      const own: EncodedSourceMap = { ...JSON.parse(written.map), sources: [filename], sourceRoot: undefined };
      return {
        code: withoutMapComment(written.code),
        map: inputSourceMap
          ? (remapping([own, inputSourceMap as SourceMapInput], () => null) as EncodedSourceMap)
          : own,
        needsModule: hasTopLevelAwait(file),
      };
    },
  };
}
