// A variable, a parameter or a field that is called has as many targets as the program puts functions in it.
import { ts } from "../compiler.ts";
import { declarationOf, followImports, symbolAt } from "../symbols.ts";
import { isAccess, isFunction, resultsOf, unwrap, writtenKey } from "../syntax.ts";

const { SyntaxKind } = ts;
const STORES = new Set([
  SyntaxKind.EqualsToken,
  SyntaxKind.BarBarEqualsToken,
  SyntaxKind.AmpersandAmpersandEqualsToken,
  SyntaxKind.QuestionQuestionEqualsToken,
]);

/** Stands for a value that was picked out of a collection, by a computed key or a loop. */
export const PICKED = Symbol("picked");
/** A function, a class, or an expression that isn't followed any further. */
export type Target = ts.Node | ts.Symbol | typeof PICKED;

export function isNode(target: Target | undefined): target is ts.Node {
  return typeof target === "object" && "kind" in target;
}

function append<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

export class Values {
  readonly #checker: ts.TypeChecker;
  readonly #stores = new Map<string, ts.BinaryExpression[]>();
  readonly #calls = new Map<ts.Node, (ts.CallExpression | ts.NewExpression)[]>();
  readonly #known = new Map<ts.Symbol, Set<Target>>();

  constructor(checker: ts.TypeChecker) {
    this.#checker = checker;
  }

  /** Records an assignment or a call. Give it the whole program before asking it anything. */
  scan(node: ts.Node): void {
    if (ts.isBinaryExpression(node) && STORES.has(node.operatorToken.kind)) {
      const name = writtenKey(unwrap(node.left));
      if (name !== undefined) append(this.#stores, name, node);
    } else if (ts.isCallOrNewExpression(node) && node.arguments?.length) {
      const declaration = this.#checker.getResolvedSignature(node)?.declaration;
      if (declaration) append(this.#calls, this.#firstOverload(declaration), node);
    }
  }

  #firstOverload(fn: ts.Declaration): ts.Node {
    if (ts.isConstructorDeclaration(fn)) return fn.parent;
    const named = ts.isFunctionDeclaration(fn) || ts.isMethodDeclaration(fn);
    return (named && fn.name && declarationOf(this.#checker.getSymbolAtLocation(fn.name))) || fn;
  }

  /** Whether any object gets a property of this name by assignment. */
  isAssigned(name: string): boolean {
    return this.#stores.get(name)?.some(({ left }) => isAccess(unwrap(left))) === true;
  }

  ofExpression(node: ts.Node): Set<Target> {
    const found = new Set<Target>();
    this.#addExpression(node, found, new Set());
    return found;
  }

  /** Empty for a member that is only declared. The search stops at two, since that is all that callers need to know. */
  ofSymbol(symbol: ts.Symbol): Set<Target> {
    if (!this.#known.has(symbol)) {
      const found = new Set<Target>();
      this.#addSymbol(symbol, found, new Set());
      this.#known.set(symbol, found);
    }
    return this.#known.get(symbol)!;
  }

  #addExpression(wrapped: ts.Node, found: Set<Target>, seen: Set<ts.Node>): void {
    const node = unwrap(wrapped);
    if (found.size > 1 || node.kind === SyntaxKind.NullKeyword || ts.isVoidExpression(node)) return;
    if (ts.isIdentifier(node) && node.text === "undefined") return;
    const branches = branchesOf(node) ?? this.#functionsReturned(node);
    if (branches) return branches.forEach((branch) => this.#addExpression(branch, found, seen));
    if (ts.isElementAccessExpression(node) && writtenKey(node) === undefined) return void found.add(PICKED);
    const named = ts.isIdentifier(node) || ts.isPropertyAccessExpression(node);
    const symbol = named ? symbolAt(this.#checker, node) : undefined;
    const declaration = symbol && declarationOf(followImports(this.#checker, symbol));
    if (!symbol || !declaration) return void found.add(declarationOf(symbol) ?? node);
    if (seen.has(declaration)) return;
    this.#addSymbol(symbol, found, seen);
    if (found.size === 0) found.add(declaration);
  }

  /** Only for a function that makes the functions it returns. One that hands back an argument differs at each call. */
  #functionsReturned(node: ts.Node): ts.Node[] | undefined {
    const declaration = ts.isCallExpression(node) ? this.#checker.getResolvedSignature(node)?.declaration : undefined;
    const results = declaration && isFunction(declaration) ? resultsOf(declaration).map(unwrap) : [];
    return results.length > 0 && results.every(isFunction) ? results : undefined;
  }

  #addSymbol(alias: ts.Symbol, found: Set<Target>, seen: Set<ts.Node>): void {
    const symbol = followImports(this.#checker, alias);
    const declaration = declarationOf(symbol);
    if (!declaration) return;
    seen.add(declaration);
    const add = (value: ts.Node | undefined): void => value && this.#addExpression(value, found, seen);
    if (isImplementation(declaration)) found.add(declaration);
    else if (ts.isShorthandPropertyAssignment(declaration)) add(declaration.name);
    else if (ts.isExportAssignment(declaration)) add(declaration.expression);
    else if (isLoopVariable(declaration)) found.add(PICKED);
    else if (ts.hasOnlyExpressionInitializer(declaration)) add(declaration.initializer);
    if (ts.isParameter(declaration)) {
      const parameters = declaration.parent.parameters.filter(({ name }) => writtenKey(name) !== "this");
      const calls = this.#calls.get(this.#firstOverload(declaration.parent)) ?? [];
      for (const call of calls) add(call.arguments![parameters.indexOf(declaration)]);
    }
    for (const store of this.#storesTo(symbol, declaration)) add(store.right);
  }

  #storesTo(symbol: ts.Symbol, declaration: ts.Node): ts.BinaryExpression[] {
    const isVariable = (symbol.flags & ts.SymbolFlags.Variable) !== 0;
    if (isVariable && ts.getCombinedNodeFlags(declaration) & ts.NodeFlags.Const) return [];
    const file = declaration.getSourceFile();
    return (this.#stores.get(symbol.name) ?? []).filter((store) => {
      const left = unwrap(store.left);
      if (ts.isIdentifier(left) ? left.getSourceFile() !== file : isVariable) return false;
      return declarationOf(this.#checker.getSymbolAtLocation(left)) === declaration;
    });
  }
}

/** The expressions that a choice or an assignment takes its value from. */
function branchesOf(node: ts.Node): ts.Node[] | undefined {
  if (ts.isConditionalExpression(node)) return [node.whenTrue, node.whenFalse];
  // `this.save = this.save.bind(this)` leaves the target as it was.
  if (ts.isCallExpression(node) && isAccess(node.expression) && writtenKey(node.expression) === "bind") {
    return [node.expression.expression];
  }
  if (!ts.isBinaryExpression(node)) return undefined;
  const { kind } = node.operatorToken;
  return kind === SyntaxKind.BarBarToken || kind === SyntaxKind.QuestionQuestionToken
    ? [node.left, node.right]
    : [node.right];
}

function isLoopVariable(node: ts.Node): boolean {
  return ts.isVariableDeclaration(node) && ts.isForOfStatement(node.parent.parent);
}

function isImplementation(node: ts.Declaration): boolean {
  if (ts.isClassLike(node)) return true;
  return (
    ts.isFunctionLike(node) &&
    !ts.isMethodSignature(node) &&
    !(ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Abstract)
  );
}
