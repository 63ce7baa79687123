// Lists what the output must hold, and for each thing a fingerprint of what it is made from.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { typeByExtension } from "@tickflame/transform";
import { RUNTIME_FOLDER, type Selection } from "@tickflame/transform/selection";
import { isCode, isDeclaration, isDependency, mirrorOf, needsCompiling } from "./layout.ts";
import { createScopeFinder, mirroredScopeFolder, mirrorScope } from "./package-scope.ts";
import type { SourceTree } from "./source-tree.ts";
import { sourceStamp } from "./stamps.ts";
import type { ModuleFormat } from "./typescript/compiler-options.ts";
import { createConfigFinder } from "./typescript/tsconfig.ts";

interface Common {
  output: string;
  madeFrom: string;
  source?: string;
}

export interface CodeItem extends Common {
  kind: "code";
  source: string;
  bytes: number;
  format: ModuleFormat | undefined;
  /** The output of its package.json, if neither that nor its extension gives its format. */
  typelessScope: string | undefined;
}

export type Item =
  | CodeItem
  | (Common & { kind: "copy"; source: string })
  | (Common & { kind: "text"; text: string })
  | (Common & { kind: "link"; target: string });

interface FolderFacts {
  scope: Item & { kind: "text" };
  type: ModuleFormat | undefined;
}

function digest(...parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("base64url").slice(0, 12);
}

export class ItemLister {
  readonly hasTypeScript: boolean;
  /** The outputs of the package.json files that name no type, and whose TypeScript must be ES modules to run. */
  moduleScopes = new Set<string>();
  readonly #tree: SourceTree;
  readonly #selection: Selection;
  readonly #buildKey: string;
  readonly #findConfig = createConfigFinder();
  readonly #findScope = createScopeFinder();
  readonly #folders = new Map<string, FolderFacts>();
  readonly #scopes = new Map<string, FolderFacts["scope"]>();

  /** @param toolStamp Changes when tickflame itself does. */
  constructor(tree: SourceTree, selection: Selection, toolStamp: string) {
    this.#tree = tree;
    this.#selection = selection;
    const own = [...tree.outputs.values()].filter((output) => !isDependency(output));
    this.hasTypeScript = [...tree.outputs].some(([source, output]) => needsCompiling(source) && !isDependency(output));
    // A new declaration file can bring a global const enum.
    const declarations = this.hasTypeScript && own.filter(isDeclaration);
    this.#buildKey = digest(toolStamp, selection.cacheKey, tree.base, tree.out, declarations);
  }

  #factsOf(folder: string): FolderFacts {
    let facts = this.#folders.get(folder);
    if (facts) return facts;
    const { base, outputs } = this.#tree;
    const found = this.#findScope(folder);
    const source = found && path.join(found.folder, "package.json");
    const walked = source && outputs.get(source);
    const mirrored = walked && found ? found.folder : mirroredScopeFolder(base, folder, found);
    const output = walked || mirrorOf(base, path.join(mirrored, "package.json"));
    let scope = this.#scopes.get(output);
    if (!scope) {
      const text = mirrorScope(found, mirrored);
      scope = { kind: "text", output, text, madeFrom: digest(text) };
      this.#scopes.set(output, scope);
    }
    const type = found?.json.type;
    facts = { scope, type: type === "module" || type === "commonjs" ? type : undefined };
    this.#folders.set(folder, facts);
    return facts;
  }

  /** Adds a file, and the package.json that governs it. */
  addFile(items: Map<string, Item>, source: string, output: string): void {
    const stamp = sourceStamp(source);
    const name = output.slice(output.lastIndexOf("/") + 1);
    const mayRun = isCode(source) || !name.includes(".");
    if (!mayRun || (isDependency(output) && (needsCompiling(output) || !this.#selection.includesFile(source)))) {
      if (!items.has(output)) items.set(output, { kind: "copy", source, output, madeFrom: stamp });
      return;
    }
    const { scope, type } = this.#factsOf(path.dirname(source));
    const implied = needsCompiling(source) && this.moduleScopes.has(scope.output) ? "module" : undefined;
    const declared = (typeByExtension(source) as ModuleFormat | undefined) ?? type;
    const format = declared ?? implied;
    const typelessScope = declared ? undefined : scope.output;
    const configKey = this.hasTypeScript ? this.#findConfig(source)?.cacheKey : undefined;
    const madeFrom = `${stamp} ${this.#buildKey} ${scope.madeFrom} ${format ?? ""} ${configKey ?? ""}`;
    items.set(output, { kind: "code", source, output, bytes: parseInt(stamp) || 0, format, typelessScope, madeFrom });
    items.set(scope.output, scope);
  }

  listSources(runtimeFolder: string): Map<string, Item> {
    const items = new Map<string, Item>();
    for (const [source, output] of this.#tree.outputs) this.addFile(items, source, output);
    for (const [output, target] of this.#tree.links)
      items.set(output, { kind: "link", output, target, madeFrom: target });
    for (const name of fs.readdirSync(runtimeFolder)) {
      const [source, output] = [path.join(runtimeFolder, name), `${RUNTIME_FOLDER}/${name}`];
      items.set(output, { kind: "copy", source, output, madeFrom: sourceStamp(source) });
    }
    return items;
  }
}
