// Keeps only the declarations that a public entry reaches. The rest name packages that users don't have.
import fs from "node:fs";
import path from "node:path";
import ts from "typescript";

const isLink = (node: ts.Node): node is ts.ImportDeclaration | ts.ExportDeclaration =>
  ts.isImportDeclaration(node) || ts.isExportDeclaration(node);

/** The statements, and the names in imports and exports, that the entries' exports need. */
function findNeeded(
  checker: ts.TypeChecker,
  entries: ts.SourceFile[],
  isOwn: (node: ts.Node) => boolean,
): Set<ts.Node> {
  const needed = new Set<ts.Node>();
  const seen = new Set<ts.Symbol>();

  function needSymbol(symbol: ts.Symbol | undefined): void {
    if (!symbol || seen.has(symbol)) return;
    seen.add(symbol);
    for (const declaration of symbol.declarations?.filter(isOwn) ?? []) {
      if (ts.isSourceFile(declaration)) {
        checker.getExportsOfModule(symbol).forEach(needSymbol);
        continue;
      }
      const statement = ts.findAncestor(declaration, ({ parent }) => ts.isSourceFile(parent))!;
      const isNew = !needed.has(statement);
      needed.add(declaration).add(statement).add(statement.parent);
      if (isNew && !isLink(statement)) needNamesIn(statement);
    }
    if (symbol.flags & ts.SymbolFlags.Alias) needSymbol(checker.getImmediateAliasedSymbol(symbol));
  }

  function needNamesIn(node: ts.Node): void {
    if (ts.isIdentifier(node)) needSymbol(checker.getSymbolAtLocation(node));
    ts.forEachChild(node, needNamesIn);
  }

  for (const entry of entries) {
    needed.add(entry);
    needSymbol(checker.getSymbolAtLocation(entry));
    for (const statement of entry.statements.filter((it) => !isLink(it))) {
      needed.add(statement);
      needNamesIn(statement);
    }
  }
  return needed;
}

function namesOf(link: ts.ImportDeclaration | ts.ExportDeclaration): ts.NamedImportsOrExports | undefined {
  const clause = ts.isImportDeclaration(link) ? link.importClause?.namedBindings : link.exportClause;
  return clause && "elements" in clause ? clause : undefined;
}

export function pruneDeclarations(folder: string, entries: string[]): void {
  const program = ts.createProgram(entries, { module: ts.ModuleKind.NodeNext, noLib: true, types: [] });
  const checker = program.getTypeChecker();
  const isOwn = (node: ts.Node): boolean => !path.relative(folder, node.getSourceFile().fileName).startsWith("..");
  const needed = findNeeded(
    checker,
    entries.map((entry) => program.getSourceFile(entry)!),
    isOwn,
  );

  const isStar = (node: ts.Node): node is ts.ExportDeclaration => ts.isExportDeclaration(node) && !node.exportClause;
  /** A file may be needed only as a step on the way to another. */
  const leadsOn = (node: ts.Node): boolean =>
    isStar(node) && isKept(checker.getSymbolAtLocation(node.moduleSpecifier!)!.declarations![0] as ts.SourceFile);
  const isKept = (file: ts.SourceFile): boolean => needed.has(file) || file.statements.some(leadsOn);

  function textOf(statement: ts.Statement): string {
    if (!needed.has(statement) && !leadsOn(statement)) return "";
    const names = isLink(statement) ? namesOf(statement) : undefined;
    if (!names) return statement.getFullText();
    const kept = [...names.elements].filter((name) => needed.has(name)).map((name) => name.getText());
    return statement.getFullText().replace(names.getText(), () => `{ ${kept.join(", ")} }`);
  }

  const files = program.getSourceFiles().filter((file) => isOwn(file) && isKept(file));
  for (const name of fs.readdirSync(folder)) {
    if (name !== "package.json") fs.rmSync(path.join(folder, name), { recursive: true });
  }
  for (const file of files) {
    // Without an export of this kind, a declaration file exports all that it declares.
    const end = file.statements.some(ts.isExportAssignment) ? "" : "export {};\n";
    fs.mkdirSync(path.dirname(file.fileName), { recursive: true });
    fs.writeFileSync(file.fileName, `${file.statements.map(textOf).join("").trim()}\n${end}`);
  }
}
