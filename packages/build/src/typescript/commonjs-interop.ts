// What tsx gives a file that is written as an ES module but runs as CommonJS, and TypeScript doesn't.
import type ts from "typescript";
import { loadCompiler } from "./compiler.ts";

const IMPORT_META =
  '({ url: require("node:url").pathToFileURL(__filename).href, filename: __filename, dirname: __dirname,' +
  " main: require.main === module })";
const UNWRAP = "(namespace) => (namespace.default?.__esModule ? namespace.default : namespace)";

/** Stands in for `import.meta`, and makes `import()` of a compiled sibling give that file's own exports. */
export function commonjsInterop(unwrapsDynamicImports: boolean): ts.TransformerFactory<ts.SourceFile> {
  const ts = loadCompiler();
  const { factory } = ts;
  // The printer writes an identifier's text as it is, which spares building these expressions node by node.
  const verbatim = (text: string): ts.Expression => factory.createIdentifier(text);
  return (context) => {
    const visit = (node: ts.Node): ts.Node => {
      if (ts.isMetaProperty(node) && node.keywordToken === ts.SyntaxKind.ImportKeyword) return verbatim(IMPORT_META);
      const visited = ts.visitEachChild(node, visit, context);
      const isImport = ts.isCallExpression(visited) && visited.expression.kind === ts.SyntaxKind.ImportKeyword;
      if (!isImport || !unwrapsDynamicImports) return visited;
      const [specifier] = visited.arguments;
      if (ts.isStringLiteral(specifier) && specifier.text.startsWith("node:")) return visited;
      const then = factory.createPropertyAccessExpression(visited, "then");
      return factory.createCallExpression(then, undefined, [verbatim(UNWRAP)]);
    };
    return (file) => (/\bimport\s*[.(]/.test(file.text) ? ts.visitEachChild(file, visit, context) : file);
  };
}

export function hasTopLevelAwait(file: ts.SourceFile): boolean {
  const ts = loadCompiler();
  const search = (node: ts.Node): boolean | undefined =>
    ts.isAwaitExpression(node) ||
    (ts.isForOfStatement(node) && node.awaitModifier !== undefined) ||
    (ts.isVariableDeclarationList(node) && (node.flags & ts.NodeFlags.AwaitUsing) === ts.NodeFlags.AwaitUsing) ||
    (!ts.isFunctionLike(node) && ts.forEachChild(node, search));
  return file.text.includes("await") && search(file) === true;
}
