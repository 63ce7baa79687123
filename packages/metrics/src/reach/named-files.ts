// Workers, child processes and plugins are loaded by a path that no import shows.
import path from "node:path";
import { ts } from "../compiler.ts";
import type { Project } from "../project/load.ts";
import { isCodeFile, stemOf } from "../project/paths.ts";
import { declarationOf, symbolAt } from "../symbols.ts";
import { walk } from "../syntax.ts";

const LONGEST_PATH = 300;

function filesWhere(project: Project, test: (fileName: string) => boolean): ts.SourceFile[] {
  return [...project.code].filter(({ fileName }) => test(fileName));
}

/** The files that a string such as `"./worker.js"` may name. */
export function filesNamedBy(project: Project, literal: ts.StringLiteralLike): ts.SourceFile[] {
  const { text } = literal;
  if (text.length > LONGEST_PATH || !(isCodeFile(text) || /^\.\.?\/\w/.test(text))) return [];
  const folder = path.posix.dirname(literal.getSourceFile().fileName);
  for (const base of [folder, project.packageOf(folder).folder, project.folder]) {
    const source = project.sources.sourceOf(path.posix.join(base, text));
    if (source) return filesWhere(project, (fileName) => fileName === source);
  }
  // The last piece of `path.join(folder, "workers", "resize.js")`.
  const ending = `/${stemOf(text).replace(/^[./]+/, "")}`;
  return isCodeFile(text) ? filesWhere(project, (fileName) => stemOf(fileName).endsWith(ending)) : [];
}

/** The fixed pieces of an expression's text, through the variables that it uses. */
function piecesOf(checker: ts.TypeChecker, expression: ts.Node, depth: number): string[] {
  const pieces: string[] = [];
  walk(expression, (node) => {
    if (ts.isStringLiteralLike(node) || ts.isTemplateLiteralToken(node)) pieces.push(node.text);
    else if (ts.isMetaProperty(node) || (ts.isIdentifier(node) && node.text === "__dirname")) pieces.push("./");
    else if (ts.isIdentifier(node) && depth > 0) {
      const declaration = declarationOf(symbolAt(checker, node));
      if (!declaration || !ts.isVariableDeclaration(declaration)) return;
      const loop = declaration.parent.parent;
      const value = ts.isForOfStatement(loop) ? loop.expression : declaration.initializer;
      if (value) pieces.push(...piecesOf(checker, value, depth - 1));
    }
  });
  return pieces;
}

/** The files that `import()` or `require` may load from a computed path, such as `./plugins/${name}.js`. */
export function filesLoadedBy(project: Project, argument: ts.Node): ts.SourceFile[] {
  const folder = path.posix.dirname(argument.getSourceFile().fileName);
  const pieces = piecesOf(project.checker, argument, 2).map(stemOf);
  const under = (prefixes: string[]): ts.SourceFile[] => {
    const bases = [folder, project.packageOf(folder).folder];
    const starts = prefixes.flatMap((prefix) => bases.map((base) => path.posix.join(base, prefix)));
    return filesWhere(project, (fileName) => starts.some((start) => fileName.startsWith(start)));
  };
  const named = under(pieces.filter((piece) => /\w/.test(piece)));
  return named.length > 0 ? named : under(pieces.filter((piece) => /^\.\.?\/$/.test(piece)));
}
