import { ts } from "../compiler.ts";
import { isAssignmentPattern, isErased, unwrap } from "../syntax.ts";

const { SyntaxKind } = ts;

/**
 * Counts a file's sends without finding or classifying them, as a check on the code that does: by a walk of its own,
 * it tallies kinds of node, and takes off the accesses that are part of a call.
 */
export function countSends(file: ts.SourceFile): number {
  let count = 0;
  const pending: ts.Node[] = [file];
  const isAccessKind = ({ kind }: ts.Node): boolean =>
    kind === SyntaxKind.PropertyAccessExpression || kind === SyntaxKind.ElementAccessExpression;
  for (const node of pending) {
    if (isErased(node)) continue;
    if (isAccessKind(node)) count++;
    else if (ts.isCallOrNewExpression(node)) count += isAccessKind(unwrap(node.expression)) ? 0 : 1;
    else if (ts.isTaggedTemplateExpression(node)) count += isAccessKind(unwrap(node.tag)) ? 0 : 1;
    else if (ts.isObjectBindingPattern(node)) count += node.elements.filter((each) => !each.dotDotDotToken).length;
    else if (ts.isObjectLiteralExpression(node) && isAssignmentPattern(node)) {
      count += node.properties.filter((each) => !ts.isSpreadAssignment(each) && !ts.isFunctionLike(each)).length;
    }
    ts.forEachChild(node, (child) => void pending.push(child));
  }
  return count;
}
