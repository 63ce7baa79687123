// What the project's own TypeScript takes an option for when the tsconfig leaves it out. Ours may be another version.
import type ts from "typescript";
import { loadCompiler } from "./compiler.ts";
import type { ProjectConfig } from "./tsconfig.ts";

export type Defaults = Required<
  Pick<ts.CompilerOptions, "target" | "strict" | "alwaysStrict" | "useDefineForClassFields" | "experimentalDecorators">
>;

/**
 * The options as that TypeScript would fill them in. Without one, they are as under tsx.
 *
 * @param given With the `target` that `module` implies, which the reader of tsconfig has filled in.
 * @param runsAsEmitted Whether the program is one that `tsc` makes. If not, its syntax was never lowered to ES5.
 */
export function withVersionDefaults(
  given: ts.CompilerOptions,
  major: number | undefined,
  runsAsEmitted: boolean,
): Defaults {
  const { ES5, ES2022 } = loadCompiler().ScriptTarget;
  const [isBefore5, isBefore6, isFrom6] = major === undefined ? [] : [major < 5, major < 6, major >= 6];
  // ES3 is 0, and has not been emitted since 5.5.
  const target = given.target === undefined ? (isBefore6 ? ES5 : ES2022) : Math.max(given.target, ES5);
  const strict = given.strict ?? isFrom6 ?? false;
  return {
    target: given.target === undefined && !runsAsEmitted ? ES2022 : target,
    strict,
    alwaysStrict: given.alwaysStrict ?? (isFrom6 || strict),
    useDefineForClassFields: given.useDefineForClassFields ?? target >= ES2022,
    // There was no other kind.
    experimentalDecorators: isBefore5 || (given.experimentalDecorators ?? false),
  };
}

/**
 * Before 5.5, two options kept an import whose names are unused, so that its module still ran. Ours has neither, and
 * gets a bare import ahead of each.
 */
export function keepUnusedImports(config: ProjectConfig | undefined): ts.TransformerFactory<ts.SourceFile>[] {
  const { importsNotUsedAsValues = "remove", preserveValueImports } = config?.json.compilerOptions ?? {};
  if (importsNotUsedAsValues === "remove" && !preserveValueImports) return [];
  const { factory, isImportDeclaration } = loadCompiler();
  const withBare = (statement: ts.Statement): ts.Statement[] =>
    isImportDeclaration(statement) && statement.importClause && !statement.importClause.isTypeOnly
      ? [
          factory.createImportDeclaration(undefined, undefined, statement.moduleSpecifier, statement.attributes),
          statement,
        ]
      : [statement];
  return [() => (file) => factory.updateSourceFile(file, file.statements.flatMap(withBare))];
}
