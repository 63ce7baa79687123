import type { ts } from "../compiler.ts";
import type { Project } from "../project/load.ts";
import { specifierOf, walk } from "../syntax.ts";

function importsOf(project: Project, file: ts.SourceFile): ts.SourceFile[] {
  const imports: ts.SourceFile[] = [];
  walk(file, (node) => {
    const specifier = specifierOf(node);
    const imported = specifier && project.importedFile(specifier);
    if (imported) imports.push(imported);
  });
  return imports;
}

/** The files that nothing imports, and the first of each cycle that those don't lead to. */
export function unimportedFiles(project: Project): ts.SourceFile[] {
  const imports = new Map(project.counted.map((file) => [file, importsOf(project, file)]));
  const imported = new Set([...imports.values()].flat());
  const byName = project.counted.toSorted((a, b) => (a.fileName < b.fileName ? -1 : 1));
  const covered = new Set<ts.SourceFile>();
  return [...byName.filter((file) => !imported.has(file)), ...byName].filter((root) => {
    if (covered.has(root)) return false;
    const pending = new Set([root]);
    for (const file of pending) {
      covered.add(file);
      for (const next of imports.get(file) ?? []) if (!covered.has(next)) pending.add(next);
    }
    return true;
  });
}
