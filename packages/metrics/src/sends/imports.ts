// An import is one known target because of where it comes from, whatever its type says, and even if it has none.
import { ts } from "../compiler.ts";
import type { Project } from "../project/load.ts";
import { isUndeclaredNodeGlobal, objectFlagsOf, symbolAt } from "../symbols.ts";
import { isAccess, loadedSpecifier, specifierOf, unwrap, writtenKey } from "../syntax.ts";

interface Import {
  specifier: ts.StringLiteralLike;
  /** Which part of the module the value is. */
  part: "whole" | "default" | "member";
}

function importDeclaredBy(declaration: ts.Node): Import | undefined {
  if (ts.isBindingElement(declaration)) {
    const from = importDeclaredBy(declaration.parent.parent);
    return from?.part === "whole" ? { ...from, part: "member" } : undefined;
  }
  if (ts.isVariableDeclaration(declaration)) {
    const value = declaration.initializer && unwrap(declaration.initializer);
    const specifier = value && loadedSpecifier(isAccess(value) ? value.expression : value);
    return specifier && { specifier, part: isAccess(value) ? "member" : "whole" };
  }
  const specifier = specifierOf(declaration);
  const part = ts.isImportSpecifier(declaration) ? "member" : ts.isImportClause(declaration) ? "default" : "whole";
  return specifier && { specifier, part };
}

/** The import that a name, a `require` or the pattern that destructures one stands for. */
export function importOf(checker: ts.TypeChecker, node: ts.Node): Import | undefined {
  if (ts.isObjectBindingPattern(node)) return importDeclaredBy(node.parent);
  const specifier = loadedSpecifier(node);
  if (specifier) return { specifier, part: "whole" };
  const declaration = ts.isIdentifier(node) ? symbolAt(checker, node)?.declarations?.[0] : undefined;
  return declaration && importDeclaredBy(declaration);
}

/** A module as a whole. A default export of the project's own is an ordinary value, and so is an exported instance. */
export function isModule(project: Project, node: ts.Node): boolean {
  const found = importOf(project.checker, node);
  if (!found || found.part === "member") return false;
  const type = project.checker.getTypeAtLocation(node);
  if (type.symbol?.flags & ts.SymbolFlags.Class && !(objectFlagsOf(type) & ts.ObjectFlags.Anonymous)) return false;
  return found.part === "whole" || project.importedFile(found.specifier) === undefined;
}

/** A module that is there, though its types are not. */
export function isUntypedModule(project: Project, node: ts.Node): boolean {
  const found = importOf(project.checker, node);
  return found !== undefined && found.part !== "member" && project.importProblem(found.specifier) === "untyped";
}

/** An export of such a module, or one of Node's globals. */
export function isKnownWithoutTypes(project: Project, node: ts.Node): boolean {
  if (isAccess(node)) {
    const receiver = node.expression;
    const isKnown = isUntypedModule(project, receiver) || isUndeclaredNodeGlobal(project.checker, receiver);
    return isKnown && writtenKey(node) !== undefined;
  }
  const found = importOf(project.checker, node);
  return found ? project.importProblem(found.specifier) === "untyped" : isUndeclaredNodeGlobal(project.checker, node);
}
