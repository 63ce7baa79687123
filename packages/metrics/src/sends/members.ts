// What a key means on one type that isn't a union.
import { ts } from "../compiler.ts";
import { declarationOf, isBuiltIn, isUntyped, objectFlagsOf } from "../symbols.ts";
import { isInJavaScript } from "../syntax.ts";
import { type Hierarchy, keyOf } from "./hierarchy.ts";
import type { Target, Values } from "./values.ts";

export interface MemberKey {
  /** Undefined for a number that isn't known until run time. */
  name: string | undefined;
  /** True if `name` is the compiler's own spelling of a symbol or a private name. */
  escaped?: boolean;
}

export type Lookup =
  | { kind: "static" | "instance"; targets: Target[] }
  | { kind: "builtin" | "index signature"; targets: unknown[] }
  | { kind: "missing" | "dynamic"; targets: [] };

const DYNAMIC: Lookup = { kind: "dynamic", targets: [] };
const STATIC_OWNERS = ts.SymbolFlags.Class | ts.SymbolFlags.ValueModule | ts.SymbolFlags.Enum | ts.SymbolFlags.Function;

/** The type of a class itself, a function, a module, a namespace or an enum. */
export function isStaticSide(type: ts.Type): boolean {
  return (objectFlagsOf(type) & ts.ObjectFlags.Anonymous) !== 0 && (type.symbol?.flags & STATIC_OWNERS) !== 0;
}

function isCode(member: ts.Symbol): boolean {
  return (member.flags & (ts.SymbolFlags.Method | ts.SymbolFlags.Accessor)) !== 0;
}

/** A member of an interface, or an abstract one. */
function isOnlyDeclared(member: ts.Symbol): boolean {
  const declaration = declarationOf(member);
  if (!declaration || ts.isInterfaceDeclaration(declaration.parent) || ts.isTypeLiteralNode(declaration.parent))
    return true;
  return (ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.Abstract) !== 0;
}

export class Members {
  readonly #checker: ts.TypeChecker;
  readonly #hierarchy: Hierarchy;
  readonly #values: Values;
  readonly #known = new Map<ts.Type, Map<string, Lookup>>();
  readonly #lookalikes = new Map<ts.Type, ts.Type[]>();

  constructor(checker: ts.TypeChecker, hierarchy: Hierarchy, values: Values) {
    this.#checker = checker;
    this.#hierarchy = hierarchy;
    this.#values = values;
  }

  /** `exact` says that the receiver is a class by its own name, so no subclass can take its place. */
  lookUp(type: ts.Type, key: MemberKey, how: { called: boolean; exact: boolean }): Lookup {
    const known = this.#known.get(type) ?? new Map<string, Lookup>();
    const id = `${+how.called}${+how.exact}${key.name === undefined ? "" : `.${key.name}`}`;
    if (!known.has(id)) this.#known.set(type, known.set(id, this.#find(type, key, how.called, how.exact)));
    return known.get(id)!;
  }

  #memberOf(type: ts.Type, { name, escaped }: MemberKey): ts.Symbol | undefined {
    if (name === undefined) return undefined;
    return escaped ? type.getProperties().find((each) => each.escapedName === name) : type.getProperty(name);
  }

  #find(declared: ts.Type, key: MemberKey, called: boolean, exact: boolean): Lookup {
    if (isUntyped(declared) || declared.flags & ts.TypeFlags.Never) return DYNAMIC;
    const type = this.#checker.getApparentType(declared);
    const member = this.#memberOf(type, key);
    if (!member) return this.#withoutMember(type, key);
    const owners = type.isIntersection() ? type.types.filter((part) => this.#memberOf(part, key)) : [type];
    const owner = owners[0] ?? type;
    const declaration = declarationOf(member);
    const isModule = owner.symbol?.flags & ts.SymbolFlags.ValueModule && isStaticSide(owner);
    if (this.#checker.isTupleType(owner) || (declaration && isBuiltIn(declaration) && !isModule)) {
      const builtin = this.#builtin(owner, declaration);
      const overrides = this.#overrides([owner], key).filter(
        (each) => (called || isCode(each)) && !isOnlyDeclared(each),
      );
      const ours = overrides.map((each) => declarationOf(each)!).filter((each) => !isBuiltIn(each));
      return ours.length === 0 ? builtin : { kind: "instance", targets: [declaration ?? member, ...ours] };
    }
    if (isStaticSide(owner)) {
      const members = [member, ...(exact ? [] : this.#staticOverrides(owner, key))];
      return { kind: "static", targets: members.flatMap((each) => this.#targetsOf(each, called)) };
    }
    return { kind: "instance", targets: this.#implementations(owners, member, key, called) };
  }

  /** All arrays and tuples are one built-in type, and a subclass is the built-in that it extends. */
  #builtin(type: ts.Type, member?: ts.Declaration): Lookup {
    if (this.#checker.isArrayType(type) || this.#checker.isTupleType(type))
      return { kind: "builtin", targets: ["Array"] };
    const own = declarationOf(type.symbol);
    const named = own && isBuiltIn(own) ? own : member?.parent;
    const name = named && ts.getNameOfDeclaration(named as ts.Declaration)?.getText();
    return { kind: "builtin", targets: [name?.replace(/^Readonly/, "") ?? keyOf(type)] };
  }

  #withoutMember(type: ts.Type, key: MemberKey): Lookup {
    const signatures = this.#indexSignatures(type, key);
    if (signatures.length > 0) {
      const [{ declaration }] = signatures;
      const isBuiltInList =
        this.#checker.isArrayLikeType(type) ||
        (declaration && isBuiltIn(declaration) && signatures[0].keyType.flags & ts.TypeFlags.Number);
      return isBuiltInList ? this.#builtin(type, declaration) : { kind: "index signature", targets: signatures };
    }
    const isOpen = !type.symbol && !type.isIntersection() && type.getProperties().length === 0;
    const mayExist = key.name === undefined || isOpen || this.hasUnknownBase(type) !== undefined;
    return mayExist || this.#overrides([type], key).length > 0 ? DYNAMIC : { kind: "missing", targets: [] };
  }

  /** A signature for all strings gives way to a narrower one, as it does in the compiler. */
  #indexSignatures(type: ts.Type, { name, escaped }: MemberKey): ts.IndexInfo[] {
    const checker = this.#checker;
    const isNumber = name === undefined || String(Number(name)) === name;
    const fitting = checker.getIndexInfosOfType(type).filter(({ keyType }) => {
      if (escaped || keyType.flags & ts.TypeFlags.ESSymbol) return escaped && keyType.flags & ts.TypeFlags.ESSymbol;
      if (keyType.flags & ts.TypeFlags.Number) return isNumber;
      return checker.isTypeAssignableTo(checker.getStringLiteralType(name ?? "0"), keyType);
    });
    const narrow = fitting.filter(({ keyType }) => !(keyType.flags & ts.TypeFlags.String));
    return narrow.length > 0 ? narrow : fitting;
  }

  /** The `extends` expression, of the type or an ancestor, that has no type and so may bring any member. */
  hasUnknownBase(type: ts.Type): ts.Node | undefined {
    for (const { symbol } of [type, ...this.#hierarchy.supertypesOf(type)]) {
      for (const declaration of symbol?.declarations ?? []) {
        if (!ts.isClassLike(declaration) && !ts.isInterfaceDeclaration(declaration)) continue;
        const clause = declaration.heritageClauses?.find(({ token }) => token === ts.SyntaxKind.ExtendsKeyword);
        const base = clause?.types.find((each) =>
          isUntyped(this.#checker.getTypeAtLocation(ts.isClassLike(declaration) ? each.expression : each)),
        );
        if (base) return base.expression;
      }
    }
    return undefined;
  }

  #overrides(types: ts.Type[], key: MemberKey): ts.Symbol[] {
    const subtypes = types.flatMap((type) => this.#hierarchy.subtypesOf(type));
    return subtypes.flatMap((subtype) => this.#memberOf(subtype, key) ?? []);
  }

  /** The subclasses of a class, given its static side. */
  subclassesOf(type: ts.Type): ts.Symbol[] {
    if (!(type.symbol?.flags & ts.SymbolFlags.Class)) return [];
    const subtypes = this.#hierarchy.subtypesOf(this.#checker.getDeclaredTypeOfSymbol(type.symbol));
    return subtypes.flatMap(({ symbol }) => (symbol?.flags & ts.SymbolFlags.Class ? [symbol] : []));
  }

  #staticOverrides(type: ts.Type, key: MemberKey): ts.Symbol[] {
    return this.subclassesOf(type).flatMap((each) => this.#memberOf(this.#checker.getTypeOfSymbol(each), key) ?? []);
  }

  #targetsOf(member: ts.Symbol, called: boolean): Target[] {
    const values = called ? [...this.#values.ofSymbol(member)] : [];
    return values.length > 0 ? values : [declarationOf(member) ?? member];
  }

  #implementations(owners: ts.Type[], member: ts.Symbol, key: MemberKey, called: boolean): Target[] {
    const own = declarationOf(member) ?? member;
    const isDeclared = isOnlyDeclared(member);
    // `Pick<Shape, "area">` holds whatever `Shape` does.
    const picked = owners.flatMap(
      (owner) => (objectFlagsOf(owner) & ts.ObjectFlags.Mapped && owner.aliasTypeArguments?.[0]) || [],
    );
    let subtypes = [...owners, ...picked].flatMap((owner) => this.#hierarchy.subtypesOf(owner));
    if (isDeclared && subtypes.length === 0 && owners.length > 0) subtypes = this.#classesThatFit(owners[0]);
    const targets = new Set<Target>(called ? this.#values.ofSymbol(member) : isDeclared ? [] : [own]);
    if (!isDeclared && targets.size === 0) targets.add(own);
    for (const subtype of subtypes) {
      const override = this.#memberOf(subtype, key);
      if (!override || isOnlyDeclared(override)) continue;
      if (called || isCode(override)) this.#targetsOf(override, called).forEach((target) => targets.add(target));
      // A field that a subclass declares again is the same field, and plain records of one type count as one.
      else if (!(subtype.symbol?.flags & ts.SymbolFlags.Class) || (!isDeclared && !isCode(member))) targets.add(own);
      else targets.add(this.#firstField(subtype, key));
    }
    return targets.size > 0 ? [...targets] : [own];
  }

  #firstField(type: ts.Type, key: MemberKey): Target {
    const classes = [type, ...this.#hierarchy.supertypesOf(type)].filter(
      (each) => each.symbol?.flags & ts.SymbolFlags.Class,
    );
    const fields = classes.flatMap((each) => this.#memberOf(each, key) ?? []).filter((each) => !isOnlyDeclared(each));
    return declarationOf(fields.at(-1))!;
  }

  /** For an interface that nothing is seen to implement, shape is the only evidence left. */
  #classesThatFit(type: ts.Type): ts.Type[] {
    if (!this.#lookalikes.has(type)) {
      const required = type.getProperties().filter(({ flags }) => !(flags & ts.SymbolFlags.Optional));
      const isJavaScript = type.symbol?.declarations?.some(isInJavaScript);
      const fits = (each: ts.Type): boolean =>
        required.every(({ name }) => each.getProperty(name)) &&
        (isJavaScript || this.#checker.isTypeAssignableTo(each, type));
      this.#lookalikes.set(type, required.some(isCode) ? this.#hierarchy.classes.filter(fits) : []);
    }
    return this.#lookalikes.get(type)!;
  }
}
