// Origins in a tree that another Babel plugin has rebuilt. React Compiler moves functions into temporaries and out to
// the top level, and what is left of the source is the `loc` of the nodes.
import type { Identifier, Node } from "@babel/types";
import type { Origin, Origins } from "./origins.ts";
import { childKeysOf } from "./place.ts";
import type { FoundFunction } from "./scan.ts";

interface Written {
  origin: Origin | undefined;
  start: number;
  end: number;
  /** The function's own name, if it is a declaration. */
  declaredAs: string | undefined;
}

const declaredName = (node: Node): string | undefined =>
  node.type === "FunctionDeclaration" ? node.id?.name : undefined;

const rangeOf = ({ loc }: Node): string => `${loc?.start.index} ${loc?.end.index}`;

function descendantsOf(root: Node): Node[] {
  const nodes = [root];
  for (const node of nodes) {
    for (const key of childKeysOf(node)) {
      for (const child of [node[key as keyof Node]].flat() as (Node | null)[]) if (child?.type) nodes.push(child);
    }
  }
  return nodes.slice(1);
}

const MOVED_OUT = /^_temp[\d$]*$/;
const standInsByBlock = new WeakMap<Node, Map<string, Identifier>>();

/** For a function that has the name of one that was moved out, the name that stands where it was written. */
export function standInOf({ place: { node, parent } }: FoundFunction): Identifier | undefined {
  const name = declaredName(node);
  if (name === undefined || !MOVED_OUT.test(name)) return undefined;
  if (!standInsByBlock.has(parent.node)) {
    const nodes = descendantsOf(parent.node);
    const declared = new Set(nodes.map((each) => each.type === "FunctionDeclaration" && each.id));
    const uses = nodes.filter((each): each is Identifier => each.type === "Identifier" && !declared.has(each));
    standInsByBlock.set(parent.node, new Map(uses.map((use) => [use.name, use])));
  }
  return standInsByBlock.get(parent.node)!.get(name);
}

/** Takes the functions and origins of the tree as it was parsed, and gives those of the program as it is later. */
export function rememberOrigins(functions: FoundFunction[], origins: Origins): (program: Node) => Origins {
  const byRange = new Map<string, Written>();
  for (const found of functions) {
    const { node } = found.place;
    const [start, end] = [node.start ?? 0, node.end ?? 0];
    byRange.set(rangeOf(node), { origin: origins.ofFunction(found), start, end, declaredAs: declaredName(node) });
  }

  /** The innermost function that held all of a function's parts. */
  function findByParts(node: Node): Written | undefined {
    const parts = descendantsOf(node).flatMap(({ loc }) => loc ?? []);
    const holdsAll = ({ start, end }: Written): boolean =>
      parts.every((part) => start <= part.start.index && part.end.index <= end);
    return parts.length > 0 ? [...byRange.values()].findLast(holdsAll) : undefined;
  }

  return (program) => {
    // A function that was moved out has its former owner's place, and the name that stands for it has its own.
    const byStandIn = new Map<string, Written>();
    for (const node of descendantsOf(program)) {
      const written = node.type === "Identifier" && byRange.get(rangeOf(node));
      if (written) byStandIn.set(node.name, written);
    }
    function find(node: Node): Written | undefined {
      const [name, atPlace] = [declaredName(node), byRange.get(rangeOf(node))];
      const moved = name !== undefined && name !== atPlace?.declaredAs ? byStandIn.get(name) : undefined;
      return moved ?? atPlace ?? findByParts(node);
    }
    return { ofFunction: ({ place }) => find(place.node)?.origin, ofNode: origins.ofNode };
  };
}
