// Applies a plan to the text. It only inserts within lines, so every line stays where it was.
import type { BlockStatement, FunctionDeclaration, Node, Program } from "@babel/types";
import MagicString from "magic-string";
import type { Edit } from "../plan/edit.ts";
import type { Place } from "../plan/place.ts";
import type { Plan } from "../plan/plan.ts";
import { linkage, maker, makerCalls, SHAPES, type Wrapper } from "./shapes.ts";
import { type Insertion, LINE_BREAK, rangesOf, shiftsOf } from "./places.ts";

interface Wrap {
  start: number;
  end: number;
  open: string;
  close: string;
}

function around(node: Node, [open, close]: Wrapper): Wrap {
  return { start: node.start!, end: node.end!, open, close };
}

function inside(block: BlockStatement, [open, close]: Wrapper): Wrap {
  const directive = block.directives.at(-1);
  if (directive) return { start: directive.end!, end: block.end! - 1, open: `;${open}`, close };
  return { start: block.start! + 1, end: block.end! - 1, open, close };
}

/** The statement that ends with this expression and no semicolon. The next line could continue an added `)`. */
function unterminatedStatement(place: Place): Node | undefined {
  for (let { parent } = place; parent.node.end === place.node.end; parent = parent.parent) {
    const { type } = parent.node;
    if (type === "ExpressionStatement" || type === "ReturnStatement" || type === "ThrowStatement") return parent.node;
    if (type === "ExportDefaultDeclaration") return parent.node;
    if (type === "VariableDeclaration") {
      const holder = parent.parent.node;
      return holder.type.startsWith("For") && "body" in holder && holder.body !== parent.node ? undefined : parent.node;
    }
    if (type === "ArrowFunctionExpression" || type === "Program") break;
  }
  return undefined;
}

/** Whether the expression leads the callee of a `new`, which would take an added call's arguments for its own. */
function leadsNewCallee(place: Place): boolean {
  let outer = place;
  while (outer.parent.node.start === place.node.start && outer.parent.node.type !== "Program") outer = outer.parent;
  const holder = outer.parent.node;
  return holder.type === "NewExpression" && holder.callee === outer.node;
}

function startsStatement(place: Place): boolean {
  for (let { parent } = place; parent.node.start === place.node.start; parent = parent.parent) {
    if (parent.node.type === "ExpressionStatement") return true;
    if (parent.node.type === "Program") break;
  }
  return false;
}

function wrapExpression(place: Place, [open, close]: Wrapper, wraps: Wrap[], terminated: Set<Node>): void {
  const { node } = place;
  const statement = unterminatedStatement(place);
  if (statement && !terminated.has(statement)) {
    terminated.add(statement);
    wraps.push(around(statement, ["", ";"]));
  }
  // A space keeps what is added apart from a keyword, as in `await[1]` or `return"a",b`.
  if (node.type === "SequenceExpression") wraps.push(around(node, [` ${open}(`, `)${close}`]));
  else if (leadsNewCallee(place)) wraps.push(around(node, [`(${open}`, `${close})`]));
  // A bracket at the start of a line would continue the line before.
  else if (open.startsWith("(") && startsStatement(place)) wraps.push(around(node, [`0,${open}`, close]));
  else wraps.push(around(node, [` ${open}`, close]));
}

function addWraps(edit: Edit, prefix: string, wraps: Wrap[], terminated: Set<Node>): void {
  const { node, parent } = edit.place;
  if (edit.target === "declaration") {
    wraps.push(around(node, maker(prefix, edit.id, edit.name)));
    return;
  }
  if (edit.target === "makers") {
    wraps.push(inside(node as BlockStatement, [makerCalls(prefix, edit.names), ""]));
    return;
  }
  const wrapper = SHAPES[edit.shape](prefix, edit.id ?? 0, edit.owner ?? 0);
  const [open, close] = wrapper;
  if (edit.target === "expression") wrapExpression(edit.place, wrapper, wraps, terminated);
  else if (edit.target === "statement") wraps.push(around(node, wrapper));
  else if (edit.target === "contents") wraps.push(inside(node as BlockStatement, wrapper));
  else if (edit.target === "missing argument") wraps.push(around(node, ["", ` ${open}void 0${close}`]));
  else {
    const start = (node.extra?.parenStart as number | undefined) ?? node.start!;
    wraps.push({ start, end: parent.node.end!, open: `{${open}return `, close: `${close}}` });
  }
}

export interface TextOptions {
  /** Where the code ends, which is before a comment that has to stay last. */
  footerAt: number;
  /** Has the file tell the runtime where its functions are. */
  withPlaces: boolean;
  withShifts: boolean;
}

/** Adds what it inserts to `insertions`. The wraps are only listed if `listsWraps`, since a file may have very many. */
function applyEdits(text: MagicString, plan: Plan, insertions: Insertion[], listsWraps: boolean): void {
  const wraps: Wrap[] = [];
  const terminated = new Set<Node>();
  for (const edit of plan.edits) {
    addWraps(edit, plan.prefix, wraps, terminated);
    if (edit.target !== "declaration") continue;
    const { start, end } = (edit.place.node as FunctionDeclaration).id!;
    text.remove(start!, end!);
    insertions.push({ offset: end!, length: start! - end! });
  }
  wraps.sort((a, b) => a.start - b.start || b.end - a.end);
  for (const { start, end, open, close } of wraps) {
    if (open) text.appendRight(start, open);
    if (close && start === end) text.appendRight(end, close);
    else if (close) text.prependLeft(end, close);
    if (listsWraps) insertions.push({ offset: start, length: open.length }, { offset: end, length: close.length });
  }
}

/** For scripts inside another language. The header and the footer are hoisted, or may run last. */
export function emitEmbedded(code: string, plan: Plan): { text: MagicString; header: string; footer: string } {
  const text = new MagicString(code);
  applyEdits(text, plan, [], false);
  const { header, footer } = linkage(plan);
  return { text, header: `;${header}`, footer: footer() };
}

export function emitText(
  code: string,
  program: Program,
  plan: Plan,
  { footerAt, withPlaces, withShifts }: TextOptions,
): { text: MagicString; shifts: number[] | undefined } {
  const text = new MagicString(code);
  const { header, footer } = linkage(plan);
  const insertions: Insertion[] = [{ offset: program.body[0].start!, length: header.length }];
  // Leading comments stay first, because pragmas are read from them.
  text.appendRight(program.body[0].start!, header);
  applyEdits(text, plan, insertions, withPlaces || withShifts);
  const lineBreak = code[footerAt - 1] === "\n" ? "" : "\n";
  const line = withPlaces ? (code.slice(0, footerAt) + lineBreak).match(LINE_BREAK)!.length : 0;
  const places = withPlaces ? { line, ranges: rangesOf(code, plan.nodes, insertions) } : undefined;
  text.appendLeft(footerAt, `${lineBreak}${footer(places)}\n`);
  return { text, shifts: withShifts ? shiftsOf(code, insertions) : undefined };
}
