// Which functions can run. Where it can't tell, it leans to "reachable": docs/metrics.md gives the rules.
import { ts } from "../compiler.ts";
import type { Project } from "../project/load.ts";
import type { Hierarchy } from "../sends/hierarchy.ts";
import { alternativesOf, isUntyped } from "../symbols.ts";
import {
  isAccess,
  isAssignment,
  isAssignmentPattern,
  isErased,
  isExportsObject,
  isFunction,
  isImportCall,
  isRequireCall,
  specifierOf,
  unwrap,
  withWrappers,
  writtenKey,
} from "../syntax.ts";
import { Bindings } from "./bindings.ts";
import { Classes } from "./classes.ts";
import { filesLoadedBy, filesNamedBy } from "./named-files.ts";
import { isEverInvoked, takesArgumentsOutside } from "./outside.ts";
import { DIRECT, ESCAPE, usageOf } from "./usage.ts";

/** False for the name of a declaration, a member or a label. */
function isReference(node: ts.Node): boolean {
  const parent = node.parent as ts.Node & { name?: ts.Node; propertyName?: ts.Node; label?: ts.Node };
  if (ts.isShorthandPropertyAssignment(parent)) return true;
  return parent.name !== node && parent.propertyName !== node && parent.label !== node;
}

function isTypeOnly(node: ts.Node): boolean {
  if (ts.isImportDeclaration(node)) return node.importClause?.phaseModifier === ts.SyntaxKind.TypeKeyword;
  return (ts.isExportDeclaration(node) || ts.isImportEqualsDeclaration(node)) && node.isTypeOnly;
}

/** The functions, among other nodes, that can run when the program starts from `entries`. */
export function findReachable(project: Project, hierarchy: Hierarchy, entries: ts.SourceFile[]): ReadonlySet<ts.Node> {
  const { checker } = project;
  // A set iterates over what is added meanwhile, so this is the work list as well.
  const reached = new Set<ts.Node>();
  const reach = (node: ts.Node): void => void reached.add(node);
  const classes = new Classes(project, hierarchy, reach);
  const bindings = new Bindings(project, classes, reach);

  function enter(file: ts.SourceFile): void {
    bindings.useModule(file, ESCAPE);
    // `getSymbolAtLocation` has nothing for a CommonJS file.
    const module = (file as { symbol?: ts.Symbol }).symbol;
    if (!module) return;
    const whole = module.exports?.get(ts.InternalSymbolName.ExportEquals);
    for (const each of whole ? [whole] : checker.getExportsOfModule(module))
      classes.expose(checker.getTypeOfSymbol(each));
  }

  /** `this` in `object.method = function () {}`, or in a method of an object literal, is a use of that object. */
  function visitThis(node: ts.Node): void {
    const fn = ts.findAncestor(node, (each) => (isFunction(each) && !ts.isArrowFunction(each)) || ts.isClassLike(each));
    if (!fn || ts.isClassLike(fn)) return;
    const { parent } = withWrappers(fn);
    const assigned = isAssignment(parent) && isAccess(parent.left) && parent.left.expression;
    const holder = assigned || (ts.isPropertyAssignment(parent) ? parent.parent : parent);
    if (isExportsObject(holder)) bindings.useModule(node.getSourceFile(), usageOf(node));
    else if (assigned || ts.isObjectLiteralExpression(holder)) bindings.useValue(holder, usageOf(node));
  }

  function visitComputedKey(node: ts.ElementAccessExpression): void {
    const keys = alternativesOf(checker, checker.getTypeAtLocation(node.argumentExpression));
    for (const key of keys) if (key.isStringLiteral()) classes.useName(key.value);
    if (
      keys.every(
        ({ flags }) => flags & (ts.TypeFlags.StringLiteral | ts.TypeFlags.NumberLike | ts.TypeFlags.ESSymbolLike),
      )
    )
      return;
    // A cast to `any` is how TypeScript code gets to index a class, so the type under it counts.
    const receiver = checker.getTypeAtLocation(unwrap(node.expression));
    const types = alternativesOf(checker, receiver);
    const isVague =
      types.length === 0 || types.some((type) => isUntyped(type) || type.flags & ts.TypeFlags.NonPrimitive);
    if (!isVague) classes.openType(receiver);
    else if (isEverInvoked(node)) classes.openAll();
  }

  function visitCall(node: ts.CallExpression | ts.NewExpression): void {
    const [first] = node.arguments ?? [];
    const specifier = specifierOf(node);
    if (specifier) bindings.useImport(specifier, isImportCall(node) ? ESCAPE : usageOf(node));
    else if (first && takesArgumentsOutside(project, node)) {
      for (const argument of node.arguments!) classes.expose(checker.getTypeAtLocation(unwrap(argument)));
    }
    if (!specifier && (isRequireCall(node) || isImportCall(node))) filesLoadedBy(project, first).forEach(enter);
  }

  /** A project's own JSX factory is called with no mention of it. */
  function visitJsx(node: ts.Node): void {
    const { jsxFactory = "React", jsxFragmentFactory = "React" } = project.program.getCompilerOptions();
    const pragma = /@jsx\s+(\S+)/.exec(node.getSourceFile().text.slice(0, 1000))?.[1];
    for (const name of [pragma ?? jsxFactory, jsxFragmentFactory]) {
      bindings.useSymbol(
        checker.resolveName(name.split(".")[0], node, ts.SymbolFlags.Value | ts.SymbolFlags.Alias, true),
        ESCAPE,
      );
    }
  }

  /** Returns false if the node's children are not to be visited now. */
  function visit(node: ts.Node): boolean {
    if (isErased(node) || bindings.declare(node)) return false;
    if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node) || ts.isImportEqualsDeclaration(node)) {
      const specifier = isTypeOnly(node) ? undefined : specifierOf(node);
      if (specifier) bindings.load(specifier);
      return false;
    }
    if (isFunction(node) || ts.isClassExpression(node)) {
      bindings.useValue(node, isFunction(node) ? DIRECT : usageOf(node));
      return false;
    }
    if (isExportsObject(node) && isReference(node)) bindings.useModule(node.getSourceFile(), usageOf(node));
    if (ts.isIdentifier(node)) {
      if (isReference(node)) bindings.useValue(node, usageOf(node));
    } else if (ts.isStringLiteralLike(node)) {
      classes.useName(node.text);
      if (specifierOf(node.parent) !== node) filesNamedBy(project, node).forEach(enter);
    } else if (ts.isPropertyAccessExpression(node)) classes.useName(node.name.text);
    else if (ts.isElementAccessExpression(node)) visitComputedKey(node);
    else if (ts.isCallOrNewExpression(node)) visitCall(node);
    else if (node.kind === ts.SyntaxKind.ThisKeyword) visitThis(node);
    else if (ts.isJsxOpeningLikeElement(node) || ts.isJsxOpeningFragment(node)) visitJsx(node);
    else if (ts.isBindingElement(node) || (ts.isObjectLiteralElement(node) && isAssignmentPattern(node.parent))) {
      const key = (node as ts.BindingElement).propertyName ?? node.name;
      classes.useName((key && writtenKey(key)) ?? "");
    }
    return true;
  }

  function run(root: ts.Node): void {
    const pending: ts.Node[] = [];
    const push = (child: ts.Node): void => void pending.push(child);
    if (isFunction(root)) ts.forEachChild(root, push);
    else push(root);
    for (const node of pending) if (visit(node)) ts.forEachChild(node, push);
  }

  entries.forEach(enter);
  for (const node of reached) run(node);
  return reached;
}
