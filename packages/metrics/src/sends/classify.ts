// Puts each send in its leaf. docs/metrics.md gives the rules in words.
import { ts } from "../compiler.ts";
import { isPolymorphic, type SendMetric } from "../model.ts";
import type { Project } from "../project/load.ts";
import { alternativesOf, declarationOf, isUndeclaredNodeGlobal, isUntyped, symbolAt } from "../symbols.ts";
import {
  isAccess,
  isAssignment,
  isAssignmentPattern,
  isExportsObject,
  isInJavaScript,
  isRequireCall,
  unwrap,
  withWrappers,
  writtenKey,
} from "../syntax.ts";
import type { Send } from "./find.ts";
import { importOf, isKnownWithoutTypes, isModule, isUntypedModule } from "./imports.ts";
import { isStaticSide, type Lookup, type MemberKey, type Members } from "./members.ts";
import { isNode, PICKED, type Values } from "./values.ts";

export interface Verdict {
  metric: SendMetric;
  /** For a send that is `dynamic` for want of a type: the expression that has none. */
  untyped?: ts.Node;
}

type Member = NonNullable<Send["member"]>;

function byTargets(targets: ReadonlySet<unknown>, single: SendMetric): SendMetric {
  if (targets.has(PICKED)) return "dynamic";
  return targets.size > 1 ? "virtual" : single;
}

function combine(lookups: Lookup[]): SendMetric {
  if (lookups.length === 0) return "missing";
  const [{ kind }] = lookups;
  if (lookups.some((lookup) => lookup.kind !== kind)) return "dynamic";
  const targets = new Set(lookups.flatMap((lookup): unknown[] => lookup.targets));
  if (kind === "builtin" || kind === "index signature") return targets.size > 1 ? `${kind} multi` : kind;
  return byTargets(targets, kind);
}

function isTopLevel(declaration: ts.Node): boolean {
  const scope = ts.findAncestor(
    declaration.parent,
    (node) => ts.isFunctionLike(node) || ts.isBlock(node) || ts.isIterationStatement(node, false),
  );
  return scope === undefined && !ts.isFunctionExpression(declaration);
}

/** `T`, but not `this`, which the compiler also models as a type parameter. */
function isTypeParameter(type: ts.Type): boolean {
  if (type.isUnionOrIntersection()) return type.types.some(isTypeParameter);
  return type.isTypeParameter() && (type.symbol?.flags & ts.SymbolFlags.TypeParameter) !== 0;
}

export class Classifier {
  readonly #project: Project;
  readonly #checker: ts.TypeChecker;
  readonly #members: Members;
  readonly #values: Values;

  constructor(project: Project, members: Members, values: Values) {
    this.#project = project;
    this.#checker = project.checker;
    this.#members = members;
    this.#values = values;
  }

  classify(send: Send): Verdict {
    const { callee, member } = send;
    if ((member?.receiver ?? callee)?.kind === ts.SyntaxKind.SuperKeyword) return { metric: "super" };
    if (send.kind === "new") return this.#construction(send, callee!);
    if (!member) return this.#plainCall(send, callee!);
    const verdict = this.#memberSend(send, member);
    const found = !isPolymorphic(verdict.metric) && verdict.metric !== "missing";
    // The member is known, but what it holds may not be.
    const isUnknown =
      callee && found && isUntyped(this.#typeOf(callee)) && !isKnownWithoutTypes(this.#project, unwrap(callee));
    return isUnknown ? { metric: "dynamic", untyped: callee } : verdict;
  }

  #typeOf(node: ts.Node): ts.Type {
    return this.#checker.getTypeAtLocation(node);
  }

  #plainCall({ node }: Send, written: ts.Expression): Verdict {
    const callee = unwrap(written);
    if (callee.kind === ts.SyntaxKind.ImportKeyword || isRequireCall(node)) return { metric: "static" };
    const type = this.#typeOf(written);
    // A call of a `Function` is as untyped as a call of `any`.
    if (isUntyped(type) || (type.symbol?.name === "Function" && type.getCallSignatures().length === 0)) {
      return isKnownWithoutTypes(this.#project, callee)
        ? { metric: "static" }
        : { metric: "dynamic", untyped: written };
    }
    const targets = this.#values.ofExpression(callee);
    if (ts.isIdentifier(callee)) {
      const declaration = declarationOf(symbolAt(this.#checker, callee));
      const isStatic = !declaration || isTopLevel(declaration) || importOf(this.#checker, callee) !== undefined;
      return { metric: byTargets(targets, isStatic ? "static" : "local") };
    }
    if (isRequireCall(callee)) return { metric: "static" };
    // What a call returns could be any function.
    const isKnown = [...targets].every((target) => isNode(target) && ts.isFunctionLike(target));
    return { metric: isKnown ? byTargets(targets, "local") : "dynamic" };
  }

  #construction({ member }: Send, written: ts.Expression): Verdict {
    if (member && !this.#keyOf(member)) return { metric: "dynamic" };
    const types = alternativesOf(this.#checker, this.#typeOf(written));
    if (types.some(isUntyped)) {
      return isKnownWithoutTypes(this.#project, unwrap(written))
        ? { metric: "constructor" }
        : { metric: "dynamic", untyped: written };
    }
    const callee = unwrap(written);
    const isSubclassed =
      callee.kind === ts.SyntaxKind.ThisKeyword && types.some((type) => this.#members.subclassesOf(type).length > 0);
    const metric = byTargets(this.#values.ofExpression(callee), "constructor");
    return { metric: metric === "constructor" && (types.length > 1 || isSubclassed) ? "virtual" : metric };
  }

  /** Undefined for a computed key, unless it is a constant or a number. */
  #keyOf({ key, computed }: Member): MemberKey | undefined {
    if (ts.isPrivateIdentifier(key)) {
      return { name: String(this.#checker.getSymbolAtLocation(key)?.escapedName ?? key.text), escaped: true };
    }
    if (!computed) return { name: writtenKey(key) };
    const type = this.#typeOf(key);
    if (type.isStringLiteral() || type.isNumberLiteral()) return { name: String(type.value) };
    if (type.flags & ts.TypeFlags.UniqueESSymbol) {
      return { name: String((type as ts.UniqueESSymbolType).escapedName), escaped: true };
    }
    const types = alternativesOf(this.#checker, type);
    return types.length > 0 && types.every(({ flags }) => flags & ts.TypeFlags.NumberLike)
      ? { name: undefined }
      : undefined;
  }

  #memberSend(send: Send, member: Member): Verdict {
    const key = this.#keyOf(member);
    const called = send.kind === "call";
    if (!key || (called && key.name === undefined)) return { metric: "dynamic" };
    const { receiver } = member;
    const isExport = isExportsObject(send.node) || (isExportsObject(receiver) && !called);
    if (isExport && isInJavaScript(receiver)) return { metric: "static" };
    if (isUndeclaredNodeGlobal(this.#checker, receiver)) return { metric: "builtin" };
    const type = this.#receiverTypeOf(receiver);
    const types = alternativesOf(this.#checker, type);
    if (types.some(isUntyped)) {
      return isUntypedModule(this.#project, receiver) ? { metric: "static" } : { metric: "dynamic", untyped: receiver };
    }

    const exact = types.length === 1 && isStaticSide(types[0]) && this.#isOneClass(receiver);
    const metric = combine(types.map((each) => this.#members.lookUp(each, key, { called, exact })));
    if (metric === "dynamic") {
      return { metric, untyped: types.length === 1 ? this.#members.hasUnknownBase(types[0]) : undefined };
    }
    if (metric === "missing") return { metric: this.#mayBeAdded(send, key, types) ? "dynamic" : "missing" };
    if (metric !== "instance" && metric !== "builtin") return { metric };
    if (isModule(this.#project, receiver)) return { metric: "static" };
    const symbol = this.#symbolOf(receiver);
    // Where a member is looked up, the compiler may already have put a union constraint in the parameter's place.
    const declared = symbol && symbol.flags & ts.SymbolFlags.Value ? this.#checker.getTypeOfSymbol(symbol) : type;
    return { metric: isTypeParameter(type) || isTypeParameter(declared) ? "type parameter" : metric };
  }

  #receiverTypeOf(node: ts.Node): ts.Type {
    if (ts.isObjectLiteralExpression(node) && isAssignmentPattern(node))
      return this.#checker.getTypeOfAssignmentPattern(node);
    const type = this.#typeOf(node);
    // The compiler gives the prototype of a constructor function no type.
    const isPrototype = isUntyped(type) && isAccess(node) && writtenKey(node) === "prototype";
    const owner = isPrototype ? this.#typeOf(node.expression).symbol : undefined;
    return owner && owner.flags & ts.SymbolFlags.Class ? this.#checker.getDeclaredTypeOfSymbol(owner) : type;
  }

  #isOneClass(node: ts.Node): boolean {
    const [first, second] = this.#values.ofExpression(node);
    return second === undefined && isNode(first) && ts.isClassLike(first);
  }

  #symbolOf(node: ts.Node): ts.Symbol | undefined {
    return ts.isIdentifier(node) ? symbolAt(this.#checker, node) : undefined;
  }

  /** JavaScript has no declarations to go by, so a member is missing only from an object that nothing adds it to. */
  #mayBeAdded({ node, member }: Send, { name }: MemberKey, types: ts.Type[]): boolean {
    if (!isInJavaScript(node)) return false;
    const outer = withWrappers(node);
    if (types.length === 0 || (isAssignment(outer.parent) && outer.parent.left === outer)) return true;
    const holder = declarationOf(this.#symbolOf(member!.receiver)) ?? member!.receiver.parent;
    if (this.#values.isAssigned(name!) || (ts.isParameter(holder) && holder.initializer)) return true;
    return types.some((type) => {
      if (!(type.flags & ts.TypeFlags.Object)) return false;
      const declaration = declarationOf(type.symbol);
      if (!declaration || !this.#project.code.has(declaration.getSourceFile())) return true;
      // Other objects get their members in too many ways for the compiler to see them all.
      if (ts.isObjectLiteralExpression(declaration))
        return declaration.parent !== holder || declaration.properties.length === 0;
      return !ts.isClassLike(declaration) && !ts.isInterfaceDeclaration(declaration);
    });
  }
}
