import { ts } from "../compiler.ts";
import { objectFlagsOf, objectPartsOf } from "../symbols.ts";
import { isAssignment, unwrap, writtenKey } from "../syntax.ts";

/** A type without its type arguments. Declarations serve as keys because the compiler clones symbols in JavaScript. */
type Key = ts.Node | ts.Type;
type Edges = Map<Key, Map<Key, ts.Type>>;

const SAME_SHAPE = new Set(["Partial", "Readonly", "Required"]);

export function keyOf(type: ts.Type): Key {
  if (!(objectFlagsOf(type) & ts.ObjectFlags.Mapped)) return type.symbol?.declarations?.[0] ?? type;
  const inner = SAME_SHAPE.has(type.aliasSymbol?.name ?? "") ? type.aliasTypeArguments?.[0] : undefined;
  return inner ? keyOf(inner) : type;
}

function closure(edges: Edges, type: ts.Type): ts.Type[] {
  const found = new Map([[keyOf(type), type]]);
  for (const key of found.keys()) {
    for (const [next, nextType] of edges.get(key) ?? []) if (!found.has(next)) found.set(next, nextType);
  }
  return [...found.values()].slice(1);
}

function link(edges: Edges, from: ts.Type, to: ts.Type): void {
  const targets = edges.get(keyOf(from)) ?? new Map<Key, ts.Type>();
  edges.set(keyOf(from), targets.set(keyOf(to), to));
}

/** `A` in `A.prototype`. */
function prototypeOwner(node: ts.Node | undefined): ts.Node | undefined {
  return node && ts.isPropertyAccessExpression(node) && node.name.text === "prototype" ? node.expression : undefined;
}

/** Which types can stand for which, over the whole program. Fill it before asking it anything. */
export class Hierarchy {
  /** The instance types of the program's classes. */
  readonly classes: ts.Type[] = [];
  readonly #checker: ts.TypeChecker;
  readonly #down: Edges = new Map();
  readonly #up: Edges = new Map();
  readonly #subtypes = new Map<Key, ts.Type[]>();
  readonly #withBases = new Set<Key>();

  constructor(checker: ts.TypeChecker) {
    this.#checker = checker;
  }

  /** Records that a value of the object type `sub` can be where `base` is expected. */
  add(sub: ts.Type, base: ts.Type): void {
    if (keyOf(sub) === keyOf(base)) return;
    link(this.#down, base, sub);
    link(this.#up, sub, base);
    this.#addBases(sub);
    this.#addBases(base);
  }

  #addBases(type: ts.Type): void {
    if (this.#withBases.has(keyOf(type))) return;
    this.#withBases.add(keyOf(type));
    const declared = objectFlagsOf(type) & ts.ObjectFlags.Reference ? (type as ts.TypeReference).target : type;
    if (!declared.isClassOrInterface()) return;
    for (const base of this.#checker.getBaseTypes(declared)) this.#addAll(declared, base);
  }

  #addAll(sub: ts.Type, base: ts.Type): void {
    for (const part of objectPartsOf(this.#checker, base)) this.add(sub, part);
  }

  /** The type that `new` gives for a class or a constructor function. */
  instanceTypeOf(node: ts.Node): ts.Type | undefined {
    const type = this.#checker.getTypeAtLocation(node);
    if (ts.isClassDeclaration(node)) return type;
    return type.symbol?.flags & ts.SymbolFlags.Class ? this.#checker.getDeclaredTypeOfSymbol(type.symbol) : undefined;
  }

  /** Records what a node says about inheritance: a class, or one of the ways to chain prototypes by hand. */
  scan(node: ts.Node): void {
    if (ts.isClassLike(node)) this.#addClass(node);
    else if (isAssignment(node) && prototypeOwner(node.left)) {
      const right = unwrap(node.right);
      if (ts.isNewExpression(right)) this.#addByHand(prototypeOwner(node.left), right.expression);
      else if (ts.isCallExpression(right))
        this.#addByHand(prototypeOwner(node.left), prototypeOwner(right.arguments[0]));
    } else if (ts.isCallExpression(node) && node.arguments.length === 2) {
      const [sub, base] = node.arguments;
      const name = writtenKey(node.expression);
      if (name === "inherits") this.#addByHand(sub, base);
      else if (name === "setPrototypeOf") this.#addByHand(prototypeOwner(sub), prototypeOwner(base));
    }
  }

  #addClass(node: ts.ClassLikeDeclaration): void {
    const type = this.instanceTypeOf(node);
    if (!type) return;
    this.classes.push(type);
    this.#addBases(type);
    for (const clause of node.heritageClauses ?? []) {
      if (clause.token !== ts.SyntaxKind.ImplementsKeyword) continue;
      for (const each of clause.types) this.#addAll(type, this.#checker.getTypeAtLocation(each));
    }
  }

  #addByHand(sub: ts.Node | undefined, base: ts.Node | undefined): void {
    const subType = sub && this.instanceTypeOf(sub);
    const baseType = base && this.instanceTypeOf(base);
    if (subType && baseType) this.add(subType, baseType);
  }

  /** Direct and indirect, without the type itself. */
  subtypesOf(type: ts.Type): ts.Type[] {
    const key = keyOf(type);
    if (!this.#subtypes.has(key)) this.#subtypes.set(key, closure(this.#down, type));
    return this.#subtypes.get(key)!;
  }

  supertypesOf(type: ts.Type): ts.Type[] {
    return closure(this.#up, type);
  }
}
