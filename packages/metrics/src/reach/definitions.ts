// The syntax by which a value gets a name without being used.
import { ts } from "../compiler.ts";
import {
  hasModifier,
  isAccess,
  isAssignment,
  isExportsObject,
  isFunction,
  isInJavaScript,
  writtenKey,
} from "../syntax.ts";
import { isDecorated } from "./classes.ts";

/** What a module's top level assigns to its CommonJS exports. `name` is undefined for `module.exports` itself. */
export interface CommonJsExport {
  name: string | undefined;
  value: ts.Node;
}

export function commonJsExport(statement: ts.Node): CommonJsExport | undefined {
  if (ts.isExportAssignment(statement) && statement.isExportEquals)
    return { name: undefined, value: statement.expression };
  if (!ts.isExpressionStatement(statement) || !ts.isSourceFile(statement.parent)) return undefined;
  if (!isAssignment(statement.expression)) return undefined;
  const { left, right: value } = statement.expression;
  if (!isAccess(left)) return undefined;
  if (isExportsObject(left)) return { name: undefined, value };
  const name = writtenKey(left);
  return name !== undefined && isExportsObject(left.expression) ? { name, value } : undefined;
}

/** `Owner.prototype.name = function () {}`. */
export function prototypeMethod(statement: ts.Node): { owner: ts.Identifier; name: string; node: ts.Node } | undefined {
  if (!ts.isExpressionStatement(statement) || !isAssignment(statement.expression)) return undefined;
  const { left, right } = statement.expression;
  if (!isFunction(right) || !ts.isPropertyAccessExpression(left) || !isAccess(left.expression)) return undefined;
  const owner = left.expression.expression;
  const isMethod = writtenKey(left.expression) === "prototype" && ts.isIdentifier(owner);
  return isMethod ? { owner, name: left.name.text, node: right } : undefined;
}

function memberRunsWhenDefined(member: ts.ClassElement): boolean {
  if (ts.isClassStaticBlockDeclaration(member) || isDecorated(member)) return true;
  if (member.name && ts.isComputedPropertyName(member.name) && !isAccess(member.name.expression)) return true;
  const value =
    ts.isPropertyDeclaration(member) && hasModifier(member, ts.SyntaxKind.StaticKeyword) && member.initializer;
  return value ? !ts.isLiteralExpression(value) && !isFunction(value) : false;
}

/** Whether evaluating the class's definition runs any of its code. */
export function runsWhenDefined(node: ts.ClassLikeDeclaration): boolean {
  const bases = node.heritageClauses?.flatMap(({ types }) => types) ?? [];
  const hasComputedBase = bases.some(({ expression }) => !ts.isIdentifier(expression) && !isAccess(expression));
  return hasComputedBase || isDecorated(node) || node.members.some(memberRunsWhenDefined);
}

/**
 * In JavaScript, a function that is declared in a block, or under a name that is declared again, is called by uses that
 * the compiler binds to something else.
 */
export function mayShareItsName(node: ts.Node): boolean {
  if (!ts.isFunctionDeclaration(node) || !isInJavaScript(node)) return false;
  const { parent, name } = node;
  const isInBody = ts.isBlock(parent) && isFunction(parent.parent);
  if (!isInBody && !ts.isSourceFile(parent)) return true;
  const scope = (isInBody ? parent.parent : parent) as { locals?: ts.SymbolTable };
  const bound = name && scope.locals?.get(name.escapedText);
  return bound?.declarations?.includes(node) === false;
}

/** A name, or `{ a, b: c }`. */
export function isSimplePattern(pattern: ts.BindingName): boolean {
  const isSimple = ({ name, propertyName, initializer, dotDotDotToken }: ts.BindingElement): boolean =>
    ts.isIdentifier(name) && !initializer && !dotDotDotToken && writtenKey(propertyName ?? name) !== undefined;
  return ts.isIdentifier(pattern) || (ts.isObjectBindingPattern(pattern) && pattern.elements.every(isSimple));
}

export function valueOf(property: ts.ObjectLiteralElementLike): ts.Node {
  if (ts.isPropertyAssignment(property)) return property.initializer;
  return ts.isShorthandPropertyAssignment(property) ? property.name : property;
}
