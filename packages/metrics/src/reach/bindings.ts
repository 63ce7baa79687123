// Follows names to the functions that they stand for, through variables, object literals, imports and exports.
// A function that only gets a name is not reachable until something uses that name.
import { ts } from "../compiler.ts";
import type { Project } from "../project/load.ts";
import { declarationOf, symbolAt } from "../symbols.ts";
import {
  isExportsObject,
  isFunction,
  isInJavaScript,
  loadedSpecifier,
  specifierOf,
  unwrap,
  walk,
  writtenKey,
} from "../syntax.ts";
import { type Classes, ownerNodeOf } from "./classes.ts";
import {
  type CommonJsExport,
  commonJsExport,
  isSimplePattern,
  mayShareItsName,
  prototypeMethod,
  runsWhenDefined,
  valueOf,
} from "./definitions.ts";
import { DIRECT, ESCAPE, rest, through, type Usage, usageOf } from "./usage.ts";

/** Keeps a cycle of destructurings from growing a path without end. */
const MAX_PATH = 6;

export class Bindings {
  readonly #project: Project;
  readonly #classes: Classes;
  readonly #reach: (node: ts.Node) => void;
  readonly #used = new Map<ts.Node, Set<string>>();
  readonly #exports = new Map<ts.SourceFile, CommonJsExport[]>();
  readonly #thisUsages = new Map<ts.Node, Usage[]>();

  constructor(project: Project, classes: Classes, reach: (node: ts.Node) => void) {
    this.#project = project;
    this.#classes = classes;
    this.#reach = reach;
  }

  /** If the node only gives a value a name, reaches the part that runs now, leaves the rest for later, and says so. */
  declare(node: ts.Node): boolean {
    if (ts.isVariableDeclaration(node)) return this.#declareVariable(node);
    if (mayShareItsName(node)) return false;
    const isDeclaration = ts.isFunctionDeclaration(node) || ts.isClassDeclaration(node);
    const value = isDeclaration ? node : ts.isExportAssignment(node) ? node.expression : commonJsExport(node)?.value;
    if (value) this.#define(value);
    return value !== undefined || this.#declarePrototypeMethod(node);
  }

  #declareVariable(node: ts.VariableDeclaration): boolean {
    const { name, initializer } = node;
    if (!initializer || !isSimplePattern(name) || ts.getCombinedNodeFlags(node) & ts.NodeFlags.Using) return false;
    this.#define(initializer);
    if (!ts.isObjectBindingPattern(name)) return true;
    this.#reach(name);
    // Destructuring runs getters, whether or not the variables are used.
    for (const each of loadedSpecifier(unwrap(initializer)) ? [] : name.elements) {
      this.useValue(initializer, through(writtenKey(each.propertyName ?? each.name)!, DIRECT));
    }
    return true;
  }

  #declarePrototypeMethod(statement: ts.Node): boolean {
    const method = prototypeMethod(statement);
    const declaration = method && declarationOf(symbolAt(this.#project.checker, method.owner));
    const owner = declaration && ownerNodeOf(declaration);
    if (!method || !owner || !isFunction(owner)) return false;
    this.#classes.addMethod(owner, method);
    return true;
  }

  #define(wrapped: ts.Node): void {
    const node = unwrap(wrapped);
    const specifier = loadedSpecifier(node);
    if (specifier) this.load(specifier);
    else if (ts.isClassLike(node)) {
      if (runsWhenDefined(node)) this.#classes.enliven(node);
    } else if (ts.isObjectLiteralExpression(node)) {
      for (const property of node.properties) {
        const key = property.name && writtenKey(property.name);
        if (key !== undefined && key !== "__proto__") this.#define(valueOf(property));
        else this.#reach(property);
      }
    } else if (ts.isIdentifier(node) ? isExportsObject(node) : !isFunction(node)) this.#reach(node);
  }

  load(specifier: ts.StringLiteralLike): ts.SourceFile | undefined {
    const file = this.#project.importedFile(specifier);
    if (file) this.#reach(file);
    return file;
  }

  #isNew(node: ts.Node, { path, escapes }: Usage): boolean {
    const used = this.#used.get(node) ?? new Set<string>();
    const id = [+escapes, ...path].join("\0");
    if (used.has(id)) return false;
    this.#used.set(node, used.add(id));
    return true;
  }

  /** Uses a value whose definition was left for later. Any other value was reached where it was evaluated. */
  useValue(wrapped: ts.Node, given: Usage): void {
    const node = unwrap(wrapped);
    const usage = given.path.length > MAX_PATH ? { path: given.path.slice(0, MAX_PATH), escapes: true } : given;
    const specifier = loadedSpecifier(node);
    if (specifier) this.useImport(specifier, usage);
    else if (ts.isIdentifier(node)) this.useSymbol(symbolAt(this.#project.checker, node), usage);
    else if (ts.isObjectLiteralExpression(node)) this.#useLiteral(node, usage);
    else if (isFunction(node) || ts.isClassLike(node)) {
      if (isFunction(node)) this.#reach(node);
      this.#classes.enliven(node);
      const { path, escapes } = usage;
      if (path.length === 0 ? escapes : path.length === 1 && path[0] === "prototype")
        this.#classes.open(node, "public");
    }
  }

  #useLiteral(node: ts.ObjectLiteralExpression, usage: Usage): void {
    if (!this.#isNew(node, usage)) return;
    const [name] = usage.path;
    const named = node.properties.filter((each) => name !== undefined && each.name && writtenKey(each.name) === name);
    for (const value of named.map(valueOf)) {
      this.useValue(value, rest(usage));
      for (const each of this.#usagesOfThis(value)) this.#useLiteral(node, each);
    }
    // A member that the literal doesn't show, an inherited or a later one, gets the object as its `this`.
    if (name === undefined ? usage.escapes : named.length === 0 && !usage.escapes) {
      for (const property of node.properties) this.useValue(valueOf(property), ESCAPE);
    }
  }

  /** What a member does with the object that it is called on, wherever its function is written. */
  #usagesOfThis(member: ts.Node): Usage[] {
    if (!this.#thisUsages.has(member)) {
      const value = unwrap(member);
      const symbol = ts.isIdentifier(value) ? this.#project.checker.getTypeAtLocation(value).symbol : undefined;
      const isConstructor = symbol !== undefined && (symbol.flags & ts.SymbolFlags.Class) !== 0;
      const fn = ownerNodeOf(declarationOf(symbol) ?? value);
      const usages: Usage[] = [];
      if (isFunction(fn) && !isConstructor) {
        walk(fn, (node) => node.kind === ts.SyntaxKind.ThisKeyword && usages.push(usageOf(node)));
      }
      this.#thisUsages.set(member, usages);
    }
    return this.#thisUsages.get(member)!;
  }

  useSymbol(symbol: ts.Symbol | undefined, usage: Usage): void {
    for (const declaration of symbol?.declarations ?? []) {
      if (!this.#project.code.has(declaration.getSourceFile()) || ts.isSourceFile(declaration)) continue;
      if (this.#isNew(declaration, usage)) this.#useDeclaration(declaration, symbol!, usage);
    }
  }

  #useDeclaration(node: ts.Declaration, symbol: ts.Symbol, usage: Usage): void {
    const { checker } = this.#project;
    const specifier = specifierOf(node);
    // A global may be declared in a script that nothing imports.
    this.#reach(node.getSourceFile());
    if (specifier) {
      const isNamed = ts.isImportSpecifier(node) || ts.isExportSpecifier(node);
      const name = isNamed ? (node.propertyName ?? node.name).text : ts.isImportClause(node) ? "default" : undefined;
      this.useImport(specifier, name === undefined ? usage : through(name, usage));
    } else if (ts.isExportSpecifier(node)) this.useSymbol(checker.getExportSpecifierLocalTargetSymbol(node), usage);
    else if (ts.isImportEqualsDeclaration(node)) this.useSymbol(checker.getAliasedSymbol(symbol), usage);
    else if (ts.isExportAssignment(node)) this.useValue(node.expression, usage);
    else if (ts.isModuleDeclaration(node)) this.#useExports(symbol, usage);
    else if (ts.isBindingElement(node)) {
      const owner = node.parent.parent;
      if (!ts.isVariableDeclaration(owner) || !owner.initializer || !isSimplePattern(owner.name)) return;
      this.useValue(owner.initializer, through(writtenKey(node.propertyName ?? node.name)!, usage));
    } else if (ts.isVariableDeclaration(node) || isFunction(node) || ts.isClassLike(node)) {
      this.useValue(ownerNodeOf(node), usage);
    }
  }

  #useExports(module: ts.Symbol, usage: Usage): void {
    const { checker } = this.#project;
    const [name] = usage.path;
    if (name !== undefined) this.useSymbol(checker.tryGetMemberInModuleExports(name, module), rest(usage));
    else if (usage.escapes) for (const each of checker.getExportsOfModule(module)) this.useSymbol(each, ESCAPE);
  }

  useImport(specifier: ts.StringLiteralLike, usage: Usage): void {
    const file = this.load(specifier);
    if (file) this.useModule(file, usage);
  }

  useModule(file: ts.SourceFile, usage: Usage): void {
    if (!this.#isNew(file, usage)) return;
    this.#reach(file);
    if (!this.#exports.has(file))
      this.#exports.set(
        file,
        file.statements.flatMap((each) => commonJsExport(each) ?? []),
      );
    const exports = this.#exports.get(file)!;
    const [name] = usage.path;
    // To an ES module, the whole of `module.exports` is the default export.
    if (name === "default" && exports.length > 0) this.useModule(file, rest(usage));
    for (const each of exports) {
      if (each.name === undefined) this.useValue(each.value, usage);
      else if (name === undefined && usage.escapes) this.useValue(each.value, ESCAPE);
      else if (each.name === name) {
        this.useValue(each.value, rest(usage));
        for (const inner of this.#usagesOfThis(each.value)) this.useModule(file, inner);
      }
    }
    const module = this.#project.checker.getSymbolAtLocation(file);
    if (module && exports.length === 0) this.#useExports(module, usage);
    for (const statement of file.statements) {
      // The compiler doesn't see through `export *` into CommonJS.
      const star = ts.isExportDeclaration(statement) && !statement.exportClause && specifierOf(statement);
      const from = star && this.#project.importedFile(star);
      if (from && isInJavaScript(from)) this.useModule(from, usage);
    }
  }
}
