import type { Node } from "@babel/types";
import type { SiteKind } from "@tickflame/profile";
import type { Place } from "./place.ts";

/** What goes around a target. `emit/shapes.ts` has the text of each. */
export type Shape =
  | "timed"
  | "brief"
  | "framed"
  | "framedAsync"
  | "framedAsyncGenerator"
  | "counted"
  | "countYield"
  | "suspend"
  | "suspendAtYield"
  | "resume"
  | "resumeFirst"
  | "resumeAfter"
  | "iteration"
  | "suspendOnDispose"
  | "suspendOnLeaving"
  | "returnAsync"
  | "returnAsyncAsIs"
  | "forgetFirst"
  | "forgetOtherwise"
  | "returnPlain"
  | "allocate"
  | "allocateGuarded";

export interface Site {
  kind: SiteKind;
  node: Node;
}

/** Edits are listed from the outside in: of two with one target, the later ends up inside the earlier. */
export type Edit =
  | {
      /**
       * `contents` are a block's statements, after its directives. A `result` is an arrow's expression body, which
       * becomes a block. A `missing argument` is that of a bare `yield`.
       */
      target: "expression" | "statement" | "contents" | "result" | "missing argument";
      place: Place;
      shape: Shape;
      /** The id that the shape passes to its probe: a function's, or a site's. */
      id?: number;
      site?: Site;
      /** The function's id, for a shape that passes both. */
      owner?: number;
    }
  | {
      /** A function declaration that has to be a `var`. It moves into a maker, which the top of the body calls. */
      target: "declaration";
      place: Place;
      name: string;
      id: number;
    }
  | {
      /** The calls of those makers. `names[id]` is what maker `id` makes. */
      target: "makers";
      place: Place;
      names: string[];
    };

/** The node of each edit that has a site. */
export function siteNodes(edits: Edit[] = []): Node[] {
  return edits.flatMap((edit) => ("site" in edit && edit.site ? edit.site.node : []));
}
