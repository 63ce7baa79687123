// With structural typing, a class or an object literal implements an interface by being used as one. This finds such uses.
import { ts } from "../compiler.ts";
import { objectFlagsOf, objectPartsOf, typeArgumentsOf } from "../symbols.ts";
import { isAssignment } from "../syntax.ts";
import { type Hierarchy, keyOf } from "./hierarchy.ts";

const { SyntaxKind } = ts;
/** How far a conversion is followed into type arguments, results and properties. */
const MAX_DEPTH = 3;

const VALUE_KINDS = new Set([
  SyntaxKind.Identifier,
  SyntaxKind.ThisKeyword,
  SyntaxKind.NewExpression,
  SyntaxKind.CallExpression,
  SyntaxKind.AwaitExpression,
  SyntaxKind.ObjectLiteralExpression,
  SyntaxKind.ClassExpression,
  SyntaxKind.PropertyAccessExpression,
  SyntaxKind.ElementAccessExpression,
  SyntaxKind.NonNullExpression,
  SyntaxKind.AsExpression,
]);

/** Whether the node's value goes somewhere that has a type of its own. */
function isHandedOn(node: ts.Node): boolean {
  const { parent } = node;
  switch (parent.kind) {
    case SyntaxKind.CallExpression:
    case SyntaxKind.NewExpression:
      return (parent as ts.CallExpression).expression !== node;
    case SyntaxKind.VariableDeclaration:
    case SyntaxKind.PropertyDeclaration:
    case SyntaxKind.Parameter:
    case SyntaxKind.PropertyAssignment:
      return (parent as ts.HasExpressionInitializer).initializer === node;
    case SyntaxKind.BinaryExpression: {
      const { operatorToken, right } = parent as ts.BinaryExpression;
      if (isAssignment(parent) || operatorToken.kind === SyntaxKind.QuestionQuestionEqualsToken) return right === node;
      return operatorToken.kind === SyntaxKind.QuestionQuestionToken || operatorToken.kind === SyntaxKind.BarBarToken;
    }
    case SyntaxKind.ConditionalExpression:
      return (parent as ts.ConditionalExpression).condition !== node;
    case SyntaxKind.ReturnStatement:
    case SyntaxKind.ArrowFunction:
    case SyntaxKind.YieldExpression:
    case SyntaxKind.ArrayLiteralExpression:
    case SyntaxKind.ShorthandPropertyAssignment:
    case SyntaxKind.ParenthesizedExpression:
    case SyntaxKind.AsExpression:
    case SyntaxKind.TypeAssertionExpression:
    case SyntaxKind.JsxExpression:
      return true;
    default:
      return false;
  }
}

/** Returns a visitor that adds a node's conversions to the hierarchy. */
export function conversionScanner(checker: ts.TypeChecker, hierarchy: Hierarchy): (node: ts.Node) => void {
  const seen = new Map<ts.Type, Set<ts.Type>>();

  function convert(from: ts.Type, to: ts.Type, depth: number, unchecked = false): void {
    if (from === to || depth > MAX_DEPTH || seen.get(from)?.has(to)) return;
    const targets = objectPartsOf(checker, to);
    if (targets.length === 0) return;
    seen.set(from, (seen.get(from) ?? new Set<ts.Type>()).add(to));
    for (const source of objectPartsOf(checker, from)) {
      const same = targets.filter((target) => keyOf(target) === keyOf(source));
      const mustFit =
        same.length === 0 && (unchecked || from.isIntersection() || (targets.length > 1 && !to.isIntersection()));
      for (const target of same.length > 0 ? same : targets) {
        if (!mustFit || checker.isTypeAssignableTo(source, target)) convertObject(source, target, depth + 1);
      }
    }
  }

  function convertObject(source: ts.Type, target: ts.Type, depth: number): void {
    if (source === target) return;
    const targetArguments = typeArgumentsOf(checker, target);
    const isList = checker.isArrayType(source) || checker.isTupleType(source);
    typeArgumentsOf(checker, source).forEach((argument, index) => {
      const counterpart = targetArguments[isList && !checker.isTupleType(target) ? 0 : index];
      if (counterpart) convert(argument, counterpart, depth, true);
    });
    if (isList) return;
    for (const kind of [ts.SignatureKind.Call, ts.SignatureKind.Construct]) {
      const [given] = checker.getSignaturesOfType(source, kind);
      const [wanted] = given ? checker.getSignaturesOfType(target, kind) : [];
      if (wanted) return convert(given.getReturnType(), wanted.getReturnType(), depth, true);
    }
    hierarchy.add(source, target);
    if (!(objectFlagsOf(source) & ts.ObjectFlags.Anonymous)) return;
    for (const property of source.getProperties()) {
      const wanted = target.getProperty(property.name);
      const wantedType = wanted ? checker.getTypeOfSymbol(wanted) : target.getStringIndexType();
      if (wantedType) convert(checker.getTypeOfSymbol(property), wantedType, depth);
    }
  }

  /** The compiler merges object literals of one shape into one type, which then stands for them all. */
  function mergedTypeOf(node: ts.Node): ts.Type | undefined {
    const { parent } = node;
    if (ts.isArrayLiteralExpression(parent)) return checker.getTypeAtLocation(parent).getNumberIndexType();
    if (ts.isConditionalExpression(parent)) return checker.getTypeAtLocation(parent);
    const owner = ts.isReturnStatement(parent) ? ts.findAncestor(parent, ts.isFunctionLike) : undefined;
    return owner && checker.getSignatureFromDeclaration(owner)?.getReturnType();
  }

  /** In a call of `f<T extends Shape>(shape: T)`, the expected type is the argument's own, and hides `Shape`. */
  function convertToConstraints(call: ts.CallExpression | ts.NewExpression): void {
    const declaration = checker.getResolvedSignature(call)?.declaration;
    if (!declaration || ts.isJSDocSignature(declaration)) return;
    const generic = ts.isConstructorDeclaration(declaration) ? declaration.parent : declaration;
    if (!ts.getEffectiveTypeParameterDeclarations(generic).some(ts.getEffectiveConstraintOfTypeParameter)) return;
    call.arguments?.forEach((argument, index) => {
      const parameter = declaration.parameters[index];
      if (parameter) convert(checker.getTypeAtLocation(argument), checker.getTypeAtLocation(parameter), 0, true);
    });
  }

  return (node) => {
    if (!VALUE_KINDS.has(node.kind)) return;
    if (ts.isCallOrNewExpression(node)) convertToConstraints(node);
    if (!isHandedOn(node)) return;
    const hasFunctions = ts.isObjectLiteralExpression(node) && node.properties.some(holdsFunction);
    const expected =
      checker.getContextualType(node as ts.Expression) ?? (hasFunctions ? mergedTypeOf(node) : undefined);
    if (!expected || objectPartsOf(checker, expected).length === 0) return;
    const isDowncast = ts.isAssertionExpression(node.parent) && !ts.isObjectLiteralExpression(node);
    convert(checker.getTypeAtLocation(node), expected, 0, isDowncast);
  };
}

function holdsFunction(property: ts.ObjectLiteralElementLike): boolean {
  return ts.isFunctionLike(ts.isPropertyAssignment(property) ? property.initializer : property);
}
