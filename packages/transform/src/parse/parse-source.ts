import { parse, type ParseError, type ParserPlugin } from "@babel/parser";
import type { File } from "@babel/types";
import { checkAssertions, checkSize, tooDeep } from "./limits.ts";
import { type SourceType, typeByExtension } from "./module-kind.ts";
import { SourceError } from "./source-error.ts";

const PROPOSALS: ParserPlugin[] = [
  "decoratorAutoAccessors",
  "deferredImportEvaluation",
  "deprecatedImportAssert",
  "exportDefaultFrom",
  "sourcePhaseImports",
];

/** Complaints about code that TypeScript compiles. */
const TOLERATED_IN_TYPESCRIPT = new Set([
  "UnsupportedParameterDecorator",
  "ModuleExportUndefined",
  "VarRedeclaration",
  "DuplicateExport",
  "DuplicateDefaultExport",
  "DeclarationMissingInitializer",
  "DecoratorAbstractMethod",
]);

const LOOKS_LIKE_MODULE = /(?:^|[;}])[ \t]*(?:import[ {*"']|export[ {*])/m;

function dialectsOf(code: string, filename: string): ParserPlugin[][] {
  if (/\.[cm]?ts$/.test(filename)) return [["typescript"]];
  if (/\.[cm]?tsx$/.test(filename)) return [["typescript", "jsx"]];
  if (/\.[cm]?jsx?$/.test(filename)) {
    // The parser is faster without JSX, every element of which ends in one of these.
    const plain: ParserPlugin[][] = /<\/|\/>/.test(code) ? [] : [[]];
    return code.includes("@flow") ? [["jsx"], ["jsx", "flow"]] : [...plain, ["jsx"]];
  }
  return [["jsx"], ["typescript"], ["typescript", "jsx"]];
}

function goalsOf(code: string, sourceType: SourceType | undefined): ("module" | "script")[] {
  if (sourceType === "module") return ["module"];
  // Like Node, prefer CommonJS. TypeScript and bundlers also accept `import` in a file that ends up as CommonJS.
  return LOOKS_LIKE_MODULE.test(code) ? ["module", "script"] : ["script", "module"];
}

function isTolerated(error: ParseError, plugins: ParserPlugin[], isPart: boolean): boolean {
  if (isPart && error.reasonCode === "ModuleExportUndefined") return true;
  return plugins.includes("typescript") && TOLERATED_IN_TYPESCRIPT.has(error.reasonCode);
}

function attempt(code: string, goal: "module" | "script", plugins: ParserPlugin[], isPart: boolean): File | ParseError {
  // The mark is left out so that a shebang can follow it, and so that it takes no column.
  const start = code.startsWith("\ufeff") ? 1 : 0;
  try {
    const ast = parse(code.slice(start), {
      sourceType: goal,
      plugins,
      startIndex: start,
      startColumn: 0,
      attachComment: false,
      errorRecovery: true,
      allowReturnOutsideFunction: goal === "script",
      allowNewTargetOutsideFunction: goal === "script",
    });
    return ast.errors?.find((error) => !isTolerated(error, plugins, isPart)) ?? ast;
  } catch (error) {
    if (error instanceof SyntaxError && "loc" in error) return error as ParseError;
    throw error;
  }
}

/**
 * Parses JavaScript, JSX or TypeScript, by the file's extension.
 *
 * @param label The file as errors name it.
 * @param isPart The code is a part of a module, and may export what another part declares.
 */
export function parseSource(
  code: string,
  filename: string,
  sourceType?: SourceType,
  label: string = filename,
  isPart: boolean = false,
): File {
  checkSize(code, label);
  if (/\.[cm]?ts$/.test(filename)) checkAssertions(code, label);
  const certainType = sourceType ?? typeByExtension(filename);
  const decorators: ParserPlugin[] = code.includes("@") ? ["decorators", "decorators-legacy"] : ["decorators"];
  let furthest: ParseError | undefined;
  try {
    for (const grammar of decorators) {
      for (const dialect of dialectsOf(code, filename)) {
        for (const goal of goalsOf(code, certainType)) {
          const result = attempt(code, goal, [...dialect, grammar, ...PROPOSALS], isPart);
          if ("program" in result) return result;
          if (!furthest || result.loc.index > furthest.loc.index) furthest = result;
        }
      }
    }
  } catch (error) {
    throw error instanceof RangeError ? tooDeep(label) : error;
  }
  const { message, loc } = furthest!;
  throw new SourceError(label, message.replace(/ \(\d+:\d+\)$/, ""), { line: loc.line, column: loc.column + 1 });
}
