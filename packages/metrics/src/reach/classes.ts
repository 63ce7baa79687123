// Methods are found by name: one is reachable once its class is in use and reachable code uses that name on anything.
import { ts } from "../compiler.ts";
import type { Project } from "../project/load.ts";
import type { Hierarchy } from "../sends/hierarchy.ts";
import { declarationOf, isEcmaScript, isUntyped, objectPartsOf, typeArgumentsOf } from "../symbols.ts";
import { hasModifier, isErased, isFunction, unwrap, writtenKey } from "../syntax.ts";

/** The language and the platform call these on any object. */
const IMPLICIT_NAMES = "toString toLocaleString valueOf toJSON then next return throw handleEvent".split(" ");
const MAX_TYPE_DEPTH = 12;

interface Method {
  name: string;
  /** A method, or the function that a field or a prototype's property holds. */
  node: ts.Node;
}

type Openness = "none" | "public" | "all";

/** A class, or a constructor function. */
interface Owner {
  live: boolean;
  /** The methods that code which isn't followed may call. */
  open: Openness;
  methods: Method[];
}

export function isDecorated(node: ts.Node): boolean {
  if (ts.isFunctionLike(node) && node.parameters.some(isDecorated)) return true;
  return ts.canHaveDecorators(node) && ts.getDecorators(node) !== undefined;
}

function isPrivate(member: ts.Node): boolean {
  return hasModifier(ts.isPropertyDeclaration(member.parent) ? member.parent : member, ts.SyntaxKind.PrivateKeyword);
}

/** The class or function that a declaration gives a name to. */
export function ownerNodeOf(declaration: ts.Node): ts.Node {
  return ts.isVariableDeclaration(declaration) && declaration.initializer
    ? unwrap(declaration.initializer)
    : declaration;
}

export class Classes {
  readonly #project: Project;
  readonly #hierarchy: Hierarchy;
  readonly #reach: (node: ts.Node) => void;
  readonly #owners = new Map<ts.Node, Owner>();
  readonly #usedNames = new Set(IMPLICIT_NAMES);
  readonly #waiting = new Map<string, ts.Node[]>();
  readonly #exposed = new Set<ts.Type | ts.Node>();
  readonly #toExpose: ts.Type[] = [];
  #allOpen = false;

  /** `reach` is told of each function or piece of code that turns out to be reachable, perhaps more than once. */
  constructor(project: Project, hierarchy: Hierarchy, reach: (node: ts.Node) => void) {
    this.#project = project;
    this.#hierarchy = hierarchy;
    this.#reach = reach;
  }

  #ownerOf(node: ts.Node): Owner {
    if (!this.#owners.has(node)) this.#owners.set(node, { live: false, open: "none", methods: [] });
    return this.#owners.get(node)!;
  }

  #isOurs(node: ts.Node): boolean {
    return this.#project.code.has(node.getSourceFile());
  }

  useName(name: string): void {
    this.#usedNames.add(name);
    this.#waiting.get(name)?.forEach(this.#reach);
    this.#waiting.delete(name);
  }

  #offer(owner: Owner, { name, node }: Method): void {
    if (!owner.live) return;
    const open = this.#allOpen ? "all" : owner.open;
    const isOpen = !name.startsWith("#") && (open === "all" || (open === "public" && !isPrivate(node)));
    if (this.#usedNames.has(name) || isOpen) this.#reach(node);
    else if (this.#waiting.has(name)) this.#waiting.get(name)!.push(node);
    else this.#waiting.set(name, [node]);
  }

  addMethod(ownerNode: ts.Node, method: Method): void {
    const owner = this.#ownerOf(ownerNode);
    owner.methods.push(method);
    this.#offer(owner, method);
  }

  /** Puts a class or a constructor function in use. */
  enliven(node: ts.Node): void {
    const owner = this.#ownerOf(node);
    if (owner.live) return;
    owner.live = true;
    if (ts.isClassLike(node)) this.#addClass(node, owner);
    for (const method of owner.methods) this.#offer(owner, method);
  }

  #addClass(node: ts.ClassLikeDeclaration, owner: Owner): void {
    for (const part of [...(node.modifiers ?? []), ...(node.heritageClauses ?? [])]) this.#reach(part);
    for (const member of node.members) {
      if (isErased(member)) continue;
      const name = member.name && writtenKey(member.name);
      const value = ts.isPropertyDeclaration(member) && member.initializer ? unwrap(member.initializer) : member;
      if (name === undefined || !isFunction(value) || isDecorated(member)) this.#reach(member);
      else owner.methods.push({ name, node: value });
    }
    if (isDecorated(node)) this.open(node, "all");
    const type = this.#hierarchy.instanceTypeOf(node);
    for (const each of type ? [type, ...this.#hierarchy.supertypesOf(type)] : []) {
      const declaration = declarationOf(each.symbol);
      if (!declaration) continue;
      if (!this.#isOurs(declaration)) for (const { name } of each.getProperties()) this.useName(name);
      else if (ts.isClassLike(declaration) && this.#hasForeignBase(declaration)) this.open(node, "all");
    }
  }

  /** A framework's base class calls hooks that its types may not list. The language's own classes have none. */
  #hasForeignBase(node: ts.ClassLikeDeclaration): boolean {
    const base = node.heritageClauses?.find(({ token }) => token === ts.SyntaxKind.ExtendsKeyword)?.types[0]
      ?.expression;
    if (!base || writtenKey(base) === "EventEmitter") return false;
    const type = this.#project.checker.getTypeAtLocation(base);
    const declaration = declarationOf(type.symbol);
    return isUntyped(type) || (declaration !== undefined && !this.#isOurs(declaration) && !isEcmaScript(declaration));
  }

  /** The methods of the class, inherited ones included, may be called from now on. */
  open(node: ts.Node, open: Openness): void {
    if (this.#openOne(node, open) && (ts.isClassLike(node) || this.#ownerOf(node).methods.length > 0)) {
      const type = this.#hierarchy.instanceTypeOf(node);
      if (type) this.#openWithBases(type, open);
    }
  }

  #openOne(node: ts.Node, open: Openness): boolean {
    const owner = this.#ownerOf(node);
    if (owner.open === open || owner.open === "all") return false;
    owner.open = open;
    for (const method of owner.methods) this.#offer(owner, method);
    return true;
  }

  #openWithBases(type: ts.Type, open: Openness): void {
    for (const { symbol } of [type, ...this.#hierarchy.supertypesOf(type)]) {
      for (const each of symbol?.declarations ?? []) this.#openOne(ownerNodeOf(each), open);
    }
  }

  /** Opens whatever class a value of the type may have. */
  openType(type: ts.Type): void {
    for (const part of objectPartsOf(this.#project.checker, type)) {
      for (const each of [part, ...this.#hierarchy.subtypesOf(part)]) {
        if (each.symbol?.flags & ts.SymbolFlags.Class) this.#openWithBases(each, "all");
      }
    }
  }

  openAll(): void {
    if (this.#allOpen) return;
    this.#allOpen = true;
    for (const owner of this.#owners.values()) for (const method of owner.methods) this.#offer(owner, method);
  }

  /** Outside code gets a value of the type. It may use the public members, and whatever those give it. */
  expose(type: ts.Type): void {
    this.#toExpose.push(type);
    for (let next = this.#toExpose.pop(); next; next = this.#toExpose.pop()) this.#expose(next, 0);
  }

  #expose(type: ts.Type, depth: number): void {
    const { checker } = this.#project;
    if (depth > MAX_TYPE_DEPTH || this.#exposed.has(type)) return;
    this.#exposed.add(type);
    for (const part of objectPartsOf(checker, type)) {
      for (const argument of typeArgumentsOf(checker, part)) this.#expose(argument, depth + 1);
      for (const { type: element } of checker.getIndexInfosOfType(part)) this.#expose(element, depth + 1);
      const declaration = declarationOf(part.symbol);
      if (declaration && !this.#isOurs(declaration)) continue;
      for (const signature of [...part.getCallSignatures(), ...part.getConstructSignatures()]) {
        this.#exposeSignature(signature, depth + 1);
      }
      this.#exposeMembers(part);
    }
  }

  #exposeSignature(signature: ts.Signature, depth: number): void {
    const { checker } = this.#project;
    this.#expose(signature.getReturnType(), depth);
    // A callback of the caller's gets values from us.
    const callbacks = signature.parameters
      .flatMap((parameter) => objectPartsOf(checker, checker.getTypeOfSymbol(parameter)))
      .flatMap((type) => type.getCallSignatures());
    for (const given of callbacks.flatMap(({ parameters }) => parameters))
      this.#expose(checker.getTypeOfSymbol(given), depth);
  }

  #exposeMembers(type: ts.Type): void {
    if (type.symbol?.flags & ts.SymbolFlags.Class) this.#openWithBases(type, "public");
    // Of a subtype, outside code sees only the members that this type has.
    const subtypes = this.#hierarchy.subtypesOf(type);
    for (const member of type.getProperties()) {
      const overrides = subtypes.flatMap((subtype) => subtype.getProperty(member.name) ?? []);
      for (const each of [member, ...overrides]) {
        const declaration = declarationOf(each);
        if (!declaration || !this.#isOurs(declaration) || isPrivate(declaration) || each.name.startsWith("#")) continue;
        if (each !== member) this.useName(each.name);
        // A generic's members have endless instantiations. The type arguments were exposed, so the first will do.
        if (this.#exposed.has(declaration)) continue;
        this.#exposed.add(declaration);
        this.#toExpose.push(this.#project.checker.getTypeOfSymbol(each));
      }
    }
  }
}
