// Questions about symbols and types that several parts of the analysis ask.
import { ts } from "./compiler.ts";

/** The symbol that a name refers to, without following imports. */
export function symbolAt(checker: ts.TypeChecker, node: ts.Node): ts.Symbol | undefined {
  const { parent } = node;
  return ts.isShorthandPropertyAssignment(parent) && parent.name === node
    ? checker.getShorthandAssignmentValueSymbol(parent)
    : checker.getSymbolAtLocation(node);
}

const NODE_GLOBALS = new Set([
  "process",
  "Buffer",
  "global",
  "setImmediate",
  "clearImmediate",
  "__dirname",
  "__filename",
]);

/** One of Node's globals, in a project without `@types/node`. */
export function isUndeclaredNodeGlobal(checker: ts.TypeChecker, node: ts.Node): boolean {
  if (!ts.isIdentifier(node) || !NODE_GLOBALS.has(node.text)) return false;
  // In JavaScript, the compiler takes `process.exitCode = 1` for a declaration of `process`.
  return checker.getSymbolAtLocation(node)?.declarations?.every(ts.isIdentifier) ?? true;
}

export function followImports(checker: ts.TypeChecker, symbol: ts.Symbol): ts.Symbol {
  return symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
}

export function declarationOf(symbol: ts.Symbol | undefined): ts.Declaration | undefined {
  return symbol?.valueDeclaration ?? symbol?.declarations?.[0];
}

export function isUntyped(type: ts.Type): boolean {
  return (type.flags & (ts.TypeFlags.Any | ts.TypeFlags.Unknown)) !== 0;
}

export function objectFlagsOf(type: ts.Type): ts.ObjectFlags {
  return type.flags & ts.TypeFlags.Object ? (type as ts.ObjectType).objectFlags : ts.ObjectFlags.None;
}

export function typeArgumentsOf(checker: ts.TypeChecker, type: ts.Type): readonly ts.Type[] {
  return objectFlagsOf(type) & ts.ObjectFlags.Reference ? checker.getTypeArguments(type as ts.TypeReference) : [];
}

/** The members of a union, with type parameters replaced by their constraints, and without `null` and `undefined`. */
export function alternativesOf(checker: ts.TypeChecker, type: ts.Type): ts.Type[] {
  if (type.isUnion()) return type.types.flatMap((part) => alternativesOf(checker, part));
  if (type.flags & (ts.TypeFlags.Null | ts.TypeFlags.Undefined | ts.TypeFlags.Void)) return [];
  if (!(type.flags & (ts.TypeFlags.Instantiable | ts.TypeFlags.Intersection))) return [type];
  const constraint = checker.getBaseConstraintOfType(type) ?? checker.getUnknownType();
  return constraint === type ? [type] : alternativesOf(checker, constraint);
}

/** Like `alternativesOf`, with intersections taken apart as well. */
export function objectPartsOf(checker: ts.TypeChecker, type: ts.Type): ts.Type[] {
  return alternativesOf(checker, type)
    .flatMap((part) => (part.isIntersection() ? part.types : [part]))
    .filter((part) => part.flags & ts.TypeFlags.Object);
}

/** Whether the language, the browser or Node declares it. */
export function isBuiltIn(declaration: ts.Node): boolean {
  return /\/(?:typescript\/lib\/lib\.|@types\/node\/|undici-types\/)/.test(declaration.getSourceFile().fileName);
}

/** Whether the language itself declares it. */
export function isEcmaScript(declaration: ts.Node): boolean {
  return declaration.getSourceFile().fileName.includes("/typescript/lib/lib.es");
}
