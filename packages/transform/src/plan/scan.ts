// The one walk over a file. It keeps its own stack, because a chain of calls can be deeper than the engine's.
import type { CallExpression, Class, File, Function as FunctionNode, NewExpression, Node } from "@babel/types";
import type { FunctionKind } from "@tickflame/profile";
import { type Caller, noteWork } from "./brief.ts";
import { type Declarations, findDeclarations } from "./declarations.ts";
import { type Edit, siteNodes } from "./edit.ts";
import { kindBeforeLowering, kindByYields } from "./lowered-async.ts";
import { calleeText, nameClass, nameFunction, nameMember, runtimeName, type Surroundings, TOP_LEVEL } from "./names.ts";
import { childKeysOf, childPlace, isLeaf, type Place, unwrap } from "./place.ts";
import type { Returned } from "./returns.ts";
import { isMockCall, readIgnoreComments, reasonToSkipTrivial, reasonToSkipWhole, type SkipReason } from "./skips.ts";
import { planSuspension, planTopLevelWait } from "./suspensions.ts";

export interface FoundFunction extends Caller {
  skip: SkipReason | undefined;
  /** Defined for an async function or a generator. */
  suspensions: Edit[] | undefined;
  /** A probe of a suspension would look its frame up in the object of a `with`. */
  suspendsInWith: boolean;
  /** Outside any `with`. */
  returns: Returned[];
  declarations: Declarations | undefined;
  /** Defined if a compiler made it of an async function's body. */
  loweredFrom: FunctionKind | undefined;
}

export interface FoundAllocation {
  place: Place<NewExpression>;
  owner: FoundFunction | undefined;
  /** Outside every function and class, so that its text can't be run elsewhere. */
  isTopLevel: boolean;
}

export interface Scan {
  /** In source order. */
  functions: FoundFunction[];
  /** The edits for the awaits outside any function. */
  topLevelWaits: Edit[];
  /** The next two are filled only if this is true. */
  tracesAllocations: boolean;
  allocations: FoundAllocation[];
  constructors: { name: string; node: Node }[];
  /** The names that the file's own declarations bind, as patterns. */
  topLevelBindings: Node[];
  hasModuleSyntax: boolean;
  /** It imports or exports types, which a CommonJS file may do too. */
  hasModuleTypes: boolean;
  startsChildren: boolean;
  isIgnored: boolean;
}

interface Context extends Surroundings {
  /** The function whose body this is. Parameters and field initialisers run outside any. */
  owner: FoundFunction | undefined;
  /** Why nothing here is instrumented. */
  barrier: SkipReason | undefined;
  inWith: boolean;
  isTopLevel: boolean;
}

interface Visit<N extends Node = Node> extends Place<N> {
  context: Context;
}

const STARTS_CHILDREN = /^(?:node:)?(?:child_process|cluster|worker_threads)$/;

class Scanner {
  readonly found: Scan = {
    functions: [],
    topLevelWaits: [],
    tracesAllocations: false,
    allocations: [],
    constructors: [],
    topLevelBindings: [],
    hasModuleSyntax: false,
    hasModuleTypes: false,
    startsChildren: false,
    isIgnored: false,
  };
  readonly #pending: Visit[] = [];

  constructor(tracesAllocations: boolean) {
    this.found.tracesAllocations = tracesAllocations;
  }

  run(ast: File, code: string): void {
    const ignored = readIgnoreComments(ast.comments ?? [], code);
    this.found.isIgnored = ignored.wholeFile;
    const barrier = ignored.wholeFile ? "ignore comment" : undefined;
    const context = {
      outerName: TOP_LEVEL,
      thisName: undefined,
      owner: undefined,
      barrier,
      inWith: false,
      isTopLevel: true,
    };
    const program = { node: ast.program, context } as Visit;
    program.parent = program;
    this.#push(program, ast.program.body, program.context);
    const hasIgnored = ignored.starts.size > 0;
    for (let visit = this.#pending.pop(); visit; visit = this.#pending.pop()) {
      if (hasIgnored && ignored.starts.has(visit.node.start!)) {
        visit.context = { ...visit.context, barrier: "ignore comment" };
      }
      this.#visit(visit);
    }
  }

  /** What is pushed last is visited first. */
  #push(parent: Place, child: Node | (Node | null)[] | null | undefined, context: Context): void {
    if (!child) return;
    if (!Array.isArray(child)) {
      if (!isLeaf(child)) this.#pending.push({ node: child, parent, context });
      return;
    }
    for (let index = child.length - 1; index >= 0; index--) {
      const node = child[index];
      if (node && !isLeaf(node)) this.#pending.push({ node, parent, context });
    }
  }

  #visit(visit: Visit): void {
    const { node } = visit;
    let { context } = visit;
    const { owner } = context;
    if (owner?.callees) noteWork(owner, node);
    if (owner?.suspensions) {
      for (const edit of planSuspension(visit, owner.place.node) ?? []) {
        owner.suspensions.push(edit);
        owner.suspendsInWith ||= context.inWith;
      }
    } else if (context.isTopLevel && !context.barrier) {
      this.found.topLevelWaits.push(...planTopLevelWait(visit));
    }
    switch (node.type) {
      case "FunctionDeclaration":
      case "FunctionExpression":
      case "ArrowFunctionExpression":
      case "ObjectMethod":
      case "ClassMethod":
      case "ClassPrivateMethod":
        return this.#visitFunction(visit as Visit<FunctionNode>);
      case "ClassDeclaration":
      case "ClassExpression":
        return this.#visitClass(visit as Visit<Class>);
      case "ClassProperty":
      case "ClassPrivateProperty":
      case "ClassAccessorProperty":
        this.#push(visit, node.value, { ...context, owner: undefined, outerName: nameMember(context.thisName!, node) });
        this.#push(visit, node.key, context);
        return this.#push(visit, node.decorators, context);
      case "StaticBlock":
        context = { ...context, owner: undefined, outerName: `${context.thisName}.static` };
        break;
      case "WithStatement":
        this.#push(visit, node.body, { ...context, inWith: true, barrier: context.barrier ?? "with statement" });
        return this.#push(visit, node.object, context);
      case "CallExpression":
        this.#noteCall(node, context);
        if (isMockCall(node)) context = { ...context, barrier: context.barrier ?? "mock factory" };
        break;
      case "ReturnStatement":
        if (context.inWith) break;
        owner?.returns.push({ statement: visit, value: node.argument ? childPlace(visit, node.argument) : undefined });
        break;
      case "NewExpression":
        if (this.found.tracesAllocations && !context.barrier) {
          this.found.allocations.push({ place: visit as Visit<NewExpression>, owner, isTopLevel: context.isTopLevel });
        }
        break;
      case "VariableDeclaration":
        if (context.isTopLevel) for (const { id } of node.declarations) this.found.topLevelBindings.push(id);
        if (context.isTopLevel && node.kind === "await using") this.found.hasModuleSyntax = true;
        if (node.kind === "var") for (const { id } of node.declarations) owner?.declarations?.bindings.push(id);
        break;
      case "ForOfStatement":
        if (context.isTopLevel && "await" in node && node.await) this.found.hasModuleSyntax = true;
        break;
      case "ImportDeclaration":
      case "ExportAllDeclaration":
      case "ExportNamedDeclaration":
      case "ExportDefaultDeclaration":
        if (visit.parent.node.type !== "Program") break;
        if ((node.type === "ImportDeclaration" ? node.importKind : node.exportKind) === "type") {
          this.found.hasModuleTypes = true;
          return;
        }
        this.found.hasModuleSyntax = true;
        if ("source" in node) this.#noteLoad(node.source);
        break;
      case "ImportExpression":
        this.#noteLoad(node.source);
        break;
      case "TSExternalModuleReference":
        return this.#noteLoad(node.expression);
      case "AwaitExpression":
        if (context.isTopLevel) this.found.hasModuleSyntax = true;
        break;
      case "MetaProperty":
        if (node.meta.name === "import") this.found.hasModuleSyntax = true;
        return;
    }
    const keys = childKeysOf(node);
    for (let index = keys.length - 1; index >= 0; index--) {
      this.#push(visit, (node as unknown as Record<string, Node | Node[] | null>)[keys[index]], context);
    }
  }

  #noteLoad(specifier: Node | null | undefined): void {
    if (specifier?.type === "StringLiteral" && STARTS_CHILDREN.test(specifier.value)) this.found.startsChildren = true;
  }

  #noteCall(node: CallExpression, { owner }: Context): void {
    const [first] = node.arguments;
    if (first?.type === "StringLiteral" && STARTS_CHILDREN.test(first.value)) {
      const loads = node.callee.type === "Import" || /require|getBuiltinModule/i.test(calleeText(node.callee));
      if (loads) this.#noteLoad(first);
    }
    if (!owner?.declarations) return;
    const callee = unwrap(node.callee);
    if (callee.type === "Identifier" && callee.name === "eval") owner.declarations.hasDirectEval = true;
  }

  #noteConstructor(visit: Visit<Class | FunctionNode>): void {
    const name = this.found.tracesAllocations && !visit.context.barrier && runtimeName(visit, visit.context);
    if (name) this.found.constructors.push({ name, node: visit.node });
  }

  #visitClass(visit: Visit<Class>): void {
    const { node, context } = visit;
    this.#noteConstructor(visit);
    this.#push(visit, node.body, { ...context, thisName: nameClass(visit, context), isTopLevel: false });
    this.#push(visit, node.superClass, { ...context, isTopLevel: false });
    this.#push(visit, node.decorators, context);
  }

  #visitFunction(visit: Visit<FunctionNode>): void {
    const { node, context } = visit;
    const baseName = nameFunction(visit, context);
    const barrier = context.barrier ?? reasonToSkipWhole(visit);
    const trivial = barrier ? undefined : reasonToSkipTrivial(visit);
    const owner: FoundFunction = {
      place: visit,
      baseName,
      // A selector can reach a getter that allocates, and an allocation's stack has to be whole.
      skip: barrier ?? (this.found.tracesAllocations && trivial === "pure selector" ? undefined : trivial),
      suspensions: node.async || node.generator ? [] : undefined,
      suspendsInWith: false,
      returns: node.body.type === "BlockStatement" ? [] : [{ value: childPlace(visit, node.body) }],
      callees: node.async || node.generator ? undefined : [],
      declarations: findDeclarations(visit),
      loweredFrom: kindBeforeLowering(visit),
    };
    this.found.functions.push(owner);

    let { thisName } = context;
    if (node.type === "FunctionDeclaration" || node.type === "FunctionExpression" || node.type === "ObjectMethod") {
      const dot = baseName.lastIndexOf(".");
      thisName = baseName.includes(">") ? undefined : dot > 0 ? baseName.slice(0, dot) : baseName;
      if (node.type !== "ObjectMethod" && !owner.suspensions) this.#noteConstructor(visit);
    }
    if (node.type === "FunctionDeclaration" && node.id) {
      context.owner?.declarations?.bindings.push(node.id);
      if (context.isTopLevel) this.found.topLevelBindings.push(node.id);
    }

    const inside: Context = {
      outerName: baseName,
      thisName,
      owner,
      barrier,
      inWith: context.inWith,
      isTopLevel: false,
    };
    this.#push(visit, node.body, inside);
    if (!node.params.every(isLeaf)) {
      const inParameters = barrier ?? (this.found.tracesAllocations ? undefined : "parameter list");
      this.#push(visit, node.params, { ...inside, owner: undefined, barrier: inParameters });
    }
    if ("key" in node) {
      this.#push(visit, node.key, context);
      this.#push(visit, node.decorators, context);
    }
  }
}

export function scanFile(ast: File, code: string, tracesAllocations: boolean): Scan {
  const scanner = new Scanner(tracesAllocations);
  scanner.run(ast, code);
  const { functions } = scanner.found;
  for (const found of functions) {
    found.loweredFrom &&= kindByYields(found.place, found.loweredFrom, siteNodes(found.suspensions));
  }
  // The walk strays from source order in a few nodes. What another Babel plugin made has no position to sort by.
  if (functions.every(({ place }) => typeof place.node.start === "number")) {
    functions.sort((a, b) => a.place.node.start! - b.place.node.start!);
  }
  return scanner.found;
}
