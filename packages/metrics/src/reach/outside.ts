// The places where a value leaves the code that can be followed.
import { ts } from "../compiler.ts";
import type { Project } from "../project/load.ts";
import { isBuiltIn, isEcmaScript, symbolAt } from "../symbols.ts";
import { isAccess, isAssignment, isCallee, specifierOf, unwrap, walk, withWrappers, writtenKey } from "../syntax.ts";

const MAX_VARIABLES_FOLLOWED = 3;

/** Whether a chain of calls and accesses starts at a dependency or at a global. */
function comesFromOutside(project: Project, expression: ts.Node, depth: number): boolean {
  let root = expression;
  while (!specifierOf(root) && (isAccess(root) || ts.isCallOrNewExpression(root) || ts.isAwaitExpression(root))) {
    root = unwrap(root.expression);
  }
  const specifier = specifierOf(root);
  if (specifier) return project.importedFile(specifier) === undefined;
  if (!ts.isIdentifier(root) || depth > MAX_VARIABLES_FOLLOWED) return false;
  const declaration = symbolAt(project.checker, root)?.declarations?.[0];
  if (!declaration || isBuiltIn(declaration)) return true;
  const variable = ts.isBindingElement(declaration) ? ts.walkUpBindingElementsAndPatterns(declaration) : declaration;
  const value = ts.isVariableDeclaration(variable) ? variable.initializer : variable;
  return value !== undefined && comesFromOutside(project, value, depth + 1);
}

/** The language's own functions, and `console`, call nothing on an argument that their types don't show. */
export function takesArgumentsOutside(project: Project, call: ts.CallExpression | ts.NewExpression): boolean {
  const callee = unwrap(call.expression);
  const holder = writtenKey(isAccess(callee) ? callee.expression : callee);
  if (holder === "Reflect" || holder === "Proxy") return true;
  if (holder === "console") return false;
  const declaration = project.checker.getResolvedSignature(call)?.declaration;
  if (!declaration) return comesFromOutside(project, callee, 0);
  return !project.code.has(declaration.getSourceFile()) && !isEcmaScript(declaration);
}

/** `f()`, `f.call()`, `f.apply()` or `f.bind()`. */
function isInvoked(node: ts.Node): boolean {
  const { parent } = withWrappers(node);
  return isCallee(node) || (ts.isPropertyAccessExpression(parent) && /^(?:call|apply|bind)$/.test(parent.name.text));
}

/** Whether a value is called, at once or through the variable that it is put in. */
export function isEverInvoked(node: ts.Node): boolean {
  const isChoice = (each: ts.Node): boolean =>
    ts.isConditionalExpression(each) || (ts.isBinaryExpression(each) && !isAssignment(each));
  let value = withWrappers(node);
  while (isChoice(value.parent)) value = withWrappers(value.parent);
  const { parent } = value;
  const variable = ts.isVariableDeclaration(parent) ? parent.name : isAssignment(parent) && parent.left;
  let invoked = isInvoked(value);
  if (invoked || !variable || !ts.isIdentifier(variable)) return invoked;
  walk(ts.findAncestor(node, ts.isFunctionLike) ?? node.getSourceFile(), (each) => {
    invoked ||= ts.isIdentifier(each) && each.text === variable.text && isInvoked(each);
  });
  return invoked;
}
