// Applies a plan to a Babel AST. The shapes are the text emitter's, parsed as templates.
import type * as Babel from "@babel/core";
import type {
  ArrowFunctionExpression,
  BlockStatement,
  FunctionDeclaration,
  Node,
  Program,
  Statement,
  YieldExpression,
} from "@babel/types";
import type { Edit, Shape } from "../plan/edit.ts";
import { childKeysOf, type Place } from "../plan/place.ts";
import type { Plan } from "../plan/plan.ts";
import { linkage, maker, makerCalls, SHAPES } from "./shapes.ts";

export type BabelTools = Pick<typeof Babel, "template" | "types">;

type Shaped = Extract<Edit, { shape: Shape }>;
type Build = (replacements: Record<string, unknown>) => Statement[];

class AstEditor {
  readonly #tools: BabelTools;
  readonly #prefix: string;
  readonly #templates = new Map<string, Build>();
  /** What stands in a node's place by now, when it has been wrapped already. */
  readonly #replacements = new Map<Node, Node>();

  constructor(tools: BabelTools, prefix: string) {
    this.#tools = tools;
    this.#prefix = prefix;
  }

  /** @param hasPlaceholders False for text with the user's names in it, which could look like placeholders. */
  #compile(text: string, hasPlaceholders: boolean): Build {
    const build = this.#tools.template.statements(text, {
      ...(hasPlaceholders
        ? { syntacticPlaceholders: true }
        : { syntacticPlaceholders: false, placeholderPattern: false }),
      // Sloppy, so that a function may be called `arguments` or `static`.
      sourceType: "script",
      allowImportExportEverywhere: true,
      allowAwaitOutsideFunction: false,
      plugins: ["explicitResourceManagement"],
    });
    return (replacements) => build(replacements).filter(({ type }) => type !== "EmptyStatement");
  }

  parse(text: string): Statement[] {
    return this.#compile(text, false)({});
  }

  #fill({ shape, id, owner }: Shaped, target: Node | Node[]): Statement[] {
    const [open, close] = SHAPES[shape](this.#prefix, "%%id%%", "%%owner%%");
    // In a block, because a script can't have `using` at its top level.
    if (!this.#templates.has(shape)) this.#templates.set(shape, this.#compile(`{${open}%%target%%${close}}`, true));
    const used = Object.entries({ id, owner }).filter(([name]) => (open + close).includes(`%%${name}%%`));
    const ids = Object.fromEntries(used.map(([name, value]) => [name, this.#tools.types.numericLiteral(value!)]));
    const [block] = this.#templates.get(shape)!({ target, ...ids }) as BlockStatement[];
    return block.body;
  }

  #expression(edit: Shaped, target: Node): Babel.types.Expression {
    // A statement's placeholder would be filled with a statement, so only shapes that are calls come here.
    return (this.#fill(edit, target)[0] as Babel.types.ExpressionStatement).expression;
  }

  #replace({ node, parent }: Place, build: (current: Node) => Node[]): void {
    const current = this.#replacements.get(node) ?? node;
    const nodes = build(current);
    this.#replacements.set(node, nodes[0]);
    const holder = parent.node as unknown as Record<string, unknown>;
    for (const key of childKeysOf(parent.node)) {
      const child = holder[key];
      if (child === current) holder[key] = nodes[0];
      else if (Array.isArray(child) && child.includes(current)) child.splice(child.indexOf(current), 1, ...nodes);
    }
  }

  #makerOf(declaration: FunctionDeclaration, id: number, name: string): Statement[] {
    const [open, close] = maker(this.#prefix, id, name);
    const statements = this.parse(`${open}function(){}${close}`);
    this.#tools.types.traverseFast(statements[0], (node) => {
      if (node.type !== "ObjectProperty" || node.value.type !== "FunctionExpression" || node.value.loc) return;
      node.value = { ...declaration, type: "FunctionExpression", id: null };
    });
    return statements;
  }

  apply(edit: Edit): void {
    const { types } = this.#tools;
    const { place } = edit;
    const block = place.node as BlockStatement;
    switch (edit.target) {
      case "declaration":
        return this.#replace(place, () => this.#makerOf(place.node as FunctionDeclaration, edit.id, edit.name));
      case "makers":
        block.body = [...this.parse(makerCalls(this.#prefix, edit.names)), ...block.body];
        return;
      case "expression":
        // Istanbul counts only what has a place in the source, so what stands in for a node takes its place.
        return this.#replace(place, (current) => [
          Object.assign(this.#expression(edit, current), { loc: place.node.loc }),
        ]);
      case "statement":
        return this.#replace(place, (current) => this.#fill(edit, current));
      case "contents":
        block.body = this.#fill(edit, block.body);
        return;
      case "missing argument": {
        const nothing = types.unaryExpression("void", types.numericLiteral(0));
        (place.node as YieldExpression).argument = this.#expression(edit, nothing);
        return;
      }
      case "result": {
        const arrow = place.parent.node as ArrowFunctionExpression;
        const result = types.returnStatement(arrow.body as Babel.types.Expression);
        arrow.body = types.blockStatement(this.#fill(edit, [result]));
        result.loc = arrow.body.loc = place.node.loc;
        arrow.expression = false;
      }
    }
  }
}

export function emitAst(tools: BabelTools, program: Program, plan: Plan): void {
  const editor = new AstEditor(tools, plan.prefix);
  // From the inside out, so that each target is still where the plan found it.
  for (const edit of plan.edits.toReversed()) editor.apply(edit);
  const { header, footer } = linkage(plan);
  const top = editor.parse(header);
  // Leading comments stay first, because pragmas are read from them.
  tools.types.inheritLeadingComments(top[0], program.body[0]);
  program.body[0].leadingComments = null;
  program.body = [...top, ...program.body, ...editor.parse(footer())];
}
