// Traces a value that has no type back to the import that would have given it one.
import { ts } from "../compiler.ts";
import type { ImportProblem, Project } from "../project/load.ts";
import { declarationOf, isUndeclaredNodeGlobal, isUntyped, symbolAt } from "../symbols.ts";
import { calleeOf, isAccess, isAssignment, isFunction, resultsOf, specifierOf } from "../syntax.ts";
import type { Members } from "./members.ts";

export interface Blame {
  specifier: string;
  problem: ImportProblem;
}

export function importBlamer(project: Project, members: Members): (node: ts.Node) => Blame | undefined {
  const { checker } = project;
  const known = new Map<ts.Node, Blame | undefined>();

  function blame(node: ts.Node | undefined): Blame | undefined {
    if (!node) return undefined;
    // The early entry ends a cycle.
    if (!known.has(node)) known.set(node, undefined).set(node, trace(node));
    return known.get(node);
  }

  function blameAny(nodes: readonly (ts.Node | undefined)[]): Blame | undefined {
    for (const node of nodes) if (blame(node)) return blame(node);
    return undefined;
  }

  function blameImport(specifier: ts.StringLiteralLike): Blame | undefined {
    const problem = project.importProblem(specifier);
    return problem && { specifier: specifier.text, problem };
  }

  function blameSymbol(symbol: ts.Symbol | undefined): Blame | undefined {
    const seen = new Set<ts.Symbol>();
    for (; symbol && !seen.has(symbol);) {
      seen.add(symbol);
      const found = blame(declarationOf(symbol));
      if (found || !(symbol.flags & ts.SymbolFlags.Alias)) return found;
      symbol = checker.getImmediateAliasedSymbol(symbol);
    }
    return undefined;
  }

  /** A name that a module of ours lacks may have been meant to come through its `export *`. */
  function blameStars(specifier: ts.StringLiteralLike): Blame | undefined {
    const statements = project.importedFile(specifier)?.statements ?? [];
    return blameAny(statements.filter((each) => ts.isExportDeclaration(each) && !each.exportClause));
  }

  function trace(node: ts.Node): Blame | undefined {
    const specifier = specifierOf(node);
    if (specifier) {
      const name = ts.isImportSpecifier(node) ? (node.propertyName ?? node.name).text : undefined;
      const module = checker.getSymbolAtLocation(specifier);
      const isAbsent =
        ts.isExportDeclaration(node) || (name && module && !checker.tryGetMemberInModuleExports(name, module));
      return blameImport(specifier) ?? (isAbsent ? blameStars(specifier) : undefined);
    }
    if (isUndeclaredNodeGlobal(checker, node)) return { specifier: "node", problem: "untyped" };
    if (ts.isIdentifier(node)) return blameSymbol(symbolAt(checker, node));
    if (ts.isTypeNode(node) || ts.isQualifiedName(node)) return traceType(node);
    if (isAccess(node)) {
      const receiver = checker.getTypeAtLocation(node.expression);
      if (isUntyped(receiver)) return blame(node.expression);
      const member = ts.isPropertyAccessExpression(node) ? checker.getSymbolAtLocation(node) : undefined;
      if (!member) return blame(members.hasUnknownBase(receiver) ?? node.expression);
      return blameSymbol(member);
    }
    const callee = calleeOf(node);
    if (callee) {
      if (isUntyped(checker.getTypeAtLocation(callee))) return blame(callee);
      const declaration = checker.getResolvedSignature(node as ts.CallLikeExpression)?.declaration;
      // `list.pop()` has no type if the list's elements have none.
      const isLibrary = declaration?.getSourceFile().isDeclarationFile && isAccess(callee);
      return blame(declaration) ?? (isLibrary ? blame(callee.expression) : undefined);
    }
    if (ts.isAssertionExpression(node)) return blame(node.type);
    if (
      ts.isParenthesizedExpression(node) ||
      ts.isNonNullExpression(node) ||
      ts.isAwaitExpression(node) ||
      ts.isExportAssignment(node)
    ) {
      return blame(node.expression);
    }
    if (ts.isConditionalExpression(node)) return blameAny([node.whenTrue, node.whenFalse]);
    if (ts.isBinaryExpression(node)) return blameAny(isAssignment(node) ? [node.right] : [node.left, node.right]);
    if (ts.isArrayLiteralExpression(node)) return blameAny(node.elements);
    return traceDeclaration(node);
  }

  function traceType(node: ts.Node): Blame | undefined {
    if (ts.isImportTypeNode(node) && ts.isLiteralTypeNode(node.argument) && ts.isStringLiteral(node.argument.literal)) {
      return blameImport(node.argument.literal);
    }
    return ts.isTypeLiteralNode(node) ? undefined : ts.forEachChild(node, blame);
  }

  function traceDeclaration(node: ts.Node): Blame | undefined {
    const { type, initializer } = node as { type?: ts.Node; initializer?: ts.Node };
    const annotation = type ?? ts.getJSDocType(node);
    if (annotation) return blame(annotation);
    if (ts.isTypeParameterDeclaration(node)) return blame(node.constraint);
    if (ts.isShorthandPropertyAssignment(node)) return blame(node.name);
    if (ts.isObjectBindingPattern(node) || ts.isArrayBindingPattern(node)) return blame(node.parent);
    if (ts.isBindingElement(node)) return blame(node.parent);
    if (ts.isParameter(node) && !initializer) {
      // A callback's parameters get their types from the function that it is passed to.
      const call = node.parent.parent;
      const callee = ts.isCallOrNewExpression(call) ? call.expression : undefined;
      if (!callee || isUntyped(checker.getTypeAtLocation(callee))) return blame(callee);
      return isAccess(callee) ? blame(callee.expression) : undefined;
    }
    if (ts.isVariableDeclaration(node) && ts.isForOfStatement(node.parent.parent))
      return blame(node.parent.parent.expression);
    return isFunction(node) ? blameAny(resultsOf(node)) : blame(initializer);
  }

  return blame;
}
