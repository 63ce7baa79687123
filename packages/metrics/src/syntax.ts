// Questions about the compiler's syntax tree that need no types.
import { ts } from "./compiler.ts";

export type Access = ts.PropertyAccessExpression | ts.ElementAccessExpression;

export function isAccess(node: ts.Node): node is Access {
  return ts.isPropertyAccessExpression(node) || ts.isElementAccessExpression(node);
}

/** Parentheses and type syntax, which leave the value as it is. */
function isWrapper(node: ts.Node): node is ts.Node & { expression: ts.Expression } {
  switch (node.kind) {
    case ts.SyntaxKind.ParenthesizedExpression:
    case ts.SyntaxKind.NonNullExpression:
    case ts.SyntaxKind.AsExpression:
    case ts.SyntaxKind.SatisfiesExpression:
    case ts.SyntaxKind.TypeAssertionExpression:
    case ts.SyntaxKind.ExpressionWithTypeArguments:
      return true;
    default:
      return false;
  }
}

export function unwrap(node: ts.Node): ts.Node {
  while (isWrapper(node)) node = node.expression;
  return node;
}

/** The node with the wrappers around it, so that its parent is what uses its value. */
export function withWrappers(node: ts.Node): ts.Node {
  while (isWrapper(node.parent)) node = node.parent;
  return node;
}

export function hasModifier(node: ts.Node, kind: ts.ModifierSyntaxKind): boolean {
  return ts.canHaveModifiers(node) && node.modifiers?.some((modifier) => modifier.kind === kind) === true;
}

/** A function with a body, as opposed to a signature. */
export function isFunction(node: ts.Node): node is ts.FunctionLikeDeclaration & { body: ts.Node } {
  return ts.isFunctionLike(node) && (node as ts.FunctionLikeDeclaration).body !== undefined;
}

/** Syntax that compilation erases, with everything inside it. */
export function isErased(node: ts.Node): boolean {
  if (ts.isExpressionWithTypeArguments(node)) return false;
  if (ts.isHeritageClause(node)) return node.token === ts.SyntaxKind.ImplementsKeyword;
  return (
    ts.isTypeNode(node) ||
    ts.isInterfaceDeclaration(node) ||
    ts.isTypeAliasDeclaration(node) ||
    (ts.isFunctionLike(node) && !isFunction(node)) ||
    hasModifier(node, ts.SyntaxKind.DeclareKeyword) ||
    (ts.isPropertyDeclaration(node) && hasModifier(node, ts.SyntaxKind.AbstractKeyword))
  );
}

/** Visits the nodes that exist at run time, parents first. It keeps its own stack, since generated code nests deeply. */
export function walk(root: ts.Node, visit: (node: ts.Node) => void): void {
  const stack = [root];
  const children: ts.Node[] = [];
  const collect = (child: ts.Node): void => void children.push(child);
  for (let node = stack.pop(); node; node = stack.pop()) {
    if (isErased(node)) continue;
    visit(node);
    ts.forEachChild(node, collect);
    while (children.length > 0) stack.push(children.pop()!);
  }
}

/** What a call, a `new` or a tagged template invokes. */
export function calleeOf(node: ts.Node): ts.Expression | undefined {
  if (ts.isCallExpression(node) || ts.isNewExpression(node)) return node.expression;
  return ts.isTaggedTemplateExpression(node) ? node.tag : undefined;
}

export function isCallee(node: ts.Node): boolean {
  const outer = withWrappers(node);
  return calleeOf(outer.parent) === outer;
}

/** `a = b`, and not `a += b`. */
export function isAssignment(node: ts.Node): node is ts.AssignmentExpression<ts.EqualsToken> {
  return ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.EqualsToken;
}

/** Whether an object or array literal is really the pattern of a destructuring assignment. */
export function isAssignmentPattern(node: ts.Node): boolean {
  const { parent } = node;
  if (isAssignment(parent)) return parent.left === node;
  if (ts.isForOfStatement(parent) || ts.isForInStatement(parent)) return parent.initializer === node;
  if (ts.isPropertyAssignment(parent) || ts.isSpreadElement(parent)) return isAssignmentPattern(parent.parent);
  return ts.isArrayLiteralExpression(parent) && isAssignmentPattern(parent);
}

/** The text of a key that is written out: `a.key`, `a["key"]`, `{ key: 1 }`. */
export function writtenKey(node: ts.Node): string | undefined {
  if (ts.isPropertyAccessExpression(node)) return node.name.text;
  if (ts.isMemberName(node) || ts.isLiteralExpression(node)) return node.text;
  const inner = ts.isElementAccessExpression(node)
    ? node.argumentExpression
    : ts.isComputedPropertyName(node) && node.expression;
  return inner && (ts.isStringLiteralLike(inner) || ts.isNumericLiteral(inner)) ? inner.text : undefined;
}

export function isRequireCall(node: ts.Node): node is ts.CallExpression {
  if (!ts.isCallExpression(node) || node.arguments.length !== 1) return false;
  return ts.isIdentifier(node.expression) && node.expression.text === "require";
}

export function isImportCall(node: ts.Node): node is ts.CallExpression {
  return ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.ImportKeyword && node.arguments.length > 0;
}

/** `exports` or `module.exports`. */
export function isExportsObject(node: ts.Node): boolean {
  if (ts.isIdentifier(node)) return node.text === "exports";
  if (!isAccess(node) || writtenKey(node) !== "exports") return false;
  return ts.isIdentifier(node.expression) && node.expression.text === "module";
}

/** The module that a `require` or an `import()` names, or that a declaration imports or re-exports from. */
export function specifierOf(node: ts.Node): ts.StringLiteralLike | undefined {
  let specifier: ts.Node | undefined;
  if (isRequireCall(node) || isImportCall(node)) specifier = node.arguments[0];
  else if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) specifier = node.moduleSpecifier;
  else if (ts.isImportEqualsDeclaration(node) && ts.isExternalModuleReference(node.moduleReference)) {
    specifier = node.moduleReference.expression;
  } else if (ts.isImportSpecifier(node) || ts.isExportSpecifier(node)) return specifierOf(node.parent.parent);
  else if (ts.isImportClause(node) || ts.isNamespaceImport(node) || ts.isNamespaceExport(node)) {
    return specifierOf(node.parent);
  }
  return specifier && ts.isStringLiteralLike(specifier) ? specifier : undefined;
}

/** The module of `require("x")` or `await import("x")`. */
export function loadedSpecifier(node: ts.Node): ts.StringLiteralLike | undefined {
  if (ts.isAwaitExpression(node))
    return ts.isCallExpression(node.expression) ? specifierOf(node.expression) : undefined;
  return isRequireCall(node) ? specifierOf(node) : undefined;
}

export function isInJavaScript(node: ts.Node): boolean {
  return (node.flags & ts.NodeFlags.JavaScriptFile) !== 0;
}

/** The expressions that a function returns. */
export function resultsOf(fn: ts.FunctionLikeDeclaration & { body: ts.Node }): ts.Node[] {
  if (!ts.isBlock(fn.body)) return [fn.body];
  const results: ts.Node[] = [];
  walk(fn.body, (node) => {
    if (ts.isReturnStatement(node) && node.expression && enclosingFunction(node) === fn) results.push(node.expression);
  });
  return results;
}

/** The function whose call evaluates the node. A method's key and decorators are evaluated outside it. */
export function enclosingFunction(node: ts.Node): ts.Node | undefined {
  for (let child = node; child.parent; child = child.parent) {
    if (ts.isDecorator(child) && ts.isParameter(child.parent)) child = child.parent.parent;
    else if (isFunction(child.parent) && child !== child.parent.name && !ts.isDecorator(child)) return child.parent;
  }
  return undefined;
}
