import { parse } from "@babel/parser";
import type { ParserPlugin } from "@babel/parser";
import type * as t from "@babel/types";
import MagicString from "magic-string";
import { isCode } from "./layout.ts";
import type { ImportKind, Link, Linker } from "./linker.ts";

type StaticImport = t.ImportDeclaration | t.ExportNamedDeclaration | t.ExportAllDeclaration;

export interface Rewritten {
  /** Undefined if the text needs no change. No line moves. */
  edits?: MagicString;
  links: Link[];
}

const LIKELY_IMPORT =
  /\b(?:(_{0,2}require(?:\.resolve)?)\s*\(|(URL)\s*\(|from|import(?:\.meta\.resolve)?\s*\(|import)\s*(?:\/\*[^*]*\*\/\s*)?(["'`])([^"'`\n]{1,1000})\3/g;
const LIKELY_JSX = /(?:[(=>,?:&|[]|\b(?:return|default|yield|await)|^)[ \t]*<[A-Za-z_$>]/m;
const JSON_TYPE = '{ type: "json" }';

/** Asks the linker about all that looks like an import, in comments too. Most files then need no parsing. */
export function scanImports(code: string, linker: Linker): boolean {
  let needsChange = false;
  for (const [, isRequire, isUrl, , specifier] of code.matchAll(LIKELY_IMPORT)) {
    if (linker.link(specifier, isRequire ? "require" : isUrl ? "url" : "import")) needsChange = true;
  }
  return needsChange;
}

function parseJavaScript(code: string, ...plugins: ParserPlugin[]): t.File {
  // A shebang must be the very first thing, so a byte order mark is stepped over.
  const startIndex = code.startsWith("\ufeff") ? 1 : 0;
  return parse(code.slice(startIndex), {
    startIndex,
    startColumn: 0,
    sourceType: "unambiguous",
    allowReturnOutsideFunction: true,
    attachComment: false,
    createImportExpressions: true,
    errorRecovery: true,
    plugins: ["deprecatedImportAssert", "deferredImportEvaluation", "sourcePhaseImports", ...plugins],
  });
}

/** Whether a `.js` file holds JSX. It is parsed only if it looks as if it might. */
export function hasJsx(code: string): boolean {
  if (!LIKELY_JSX.test(code) || !/<\/|\/>/.test(code)) return false;
  try {
    for (const { type } of nodesOf(parseJavaScript(code, "jsx", "decorators"))) if (type.startsWith("JSX")) return true;
  } catch {
    // The fault is reported when the file is instrumented.
  }
  return false;
}

function* nodesOf(root: t.Node): Iterable<t.Node> {
  const pending: unknown[] = [root];
  while (pending.length > 0) {
    const value = pending.pop();
    if (typeof value !== "object" || value === null || !(Array.isArray(value) || "type" in value)) continue;
    if (!Array.isArray(value)) yield value as t.Node;
    for (const inner of Object.values(value)) if (typeof inner === "object") pending.push(inner);
  }
}

function constantOf(node: t.Node | undefined): string | undefined {
  if (node?.type === "StringLiteral") return node.value;
  return node?.type === "TemplateLiteral" && node.quasis.length === 1 ? node.quasis[0].value.cooked : undefined;
}

/** Node gives JSON only a default export, where TypeScript and bundlers give each key a name. */
function bindJson(node: StaticImport, specifier: string): string | undefined {
  const nameOf = (name: t.Identifier | t.StringLiteral): string => ("name" in name ? name.name : name.value);
  const json = `__tickflame_json${node.start}`;
  const member = (name: string): string => (name === "default" ? json : `${json}[${JSON.stringify(name)}]`);
  const namespace = `{ ...${json}, default: ${json} }`;
  if (node.type === "ExportAllDeclaration" || node.specifiers.every(({ type }) => type === "ImportDefaultSpecifier")) {
    return undefined;
  }
  const bindings = node.specifiers.map((binding, index) => {
    const local =
      binding.type === "ImportSpecifier" ? binding.imported : "local" in binding ? binding.local : undefined;
    const name = binding.type === "ImportDefaultSpecifier" ? "default" : local && nameOf(local);
    const value = binding.type.includes("Namespace") ? namespace : member(name as string);
    if (!("exported" in binding)) return `const ${binding.local.name} = ${value};`;
    return `const ${json}_${index} = ${value}; export { ${json}_${index} as ${JSON.stringify(nameOf(binding.exported))} };`;
  });
  return `import ${json} from ${JSON.stringify(specifier)} with ${JSON_TYPE}; ${bindings.join(" ")}`;
}

/** Makes the imports of a JavaScript text resolve in the output. */
export function rewriteImports(code: string, linker: Linker, isCompiled: boolean): Rewritten {
  const links: Link[] = [];
  if (!scanImports(code, linker)) return { links };
  const edits = new MagicString(code);
  const textOf = (node: t.Node): string => code.slice(node.start as number, node.end as number);
  const replace = (node: t.Node, text: string): void => {
    edits.update(node.start as number, node.end as number, text + "\n".repeat(textOf(node).split("\n").length - 1));
  };
  function relink(literal: t.Node | undefined, kind: ImportKind, onlyResolves = false): Link | undefined {
    const specifier = constantOf(literal);
    const link = specifier === undefined ? undefined : linker.link(specifier, kind);
    // A program that asks where a file is wants its real neighbours, as with `require.resolve("../package.json")`.
    if (onlyResolves && link?.carries && !isCode(link.carries)) return undefined;
    if (link) links.push(link);
    if (link && literal && link.specifier !== specifier) replace(literal, JSON.stringify(link.specifier));
    return link;
  }

  for (const node of nodesOf(parseJavaScript(code))) {
    switch (node.type) {
      case "ImportDeclaration":
      case "ExportNamedDeclaration":
      case "ExportAllDeclaration": {
        const link = node.source && relink(node.source, "import");
        if (!node.source || !link?.isJson) break;
        const bound = isCompiled ? bindJson(node, link.specifier) : undefined;
        if (bound) edits.overwrite(node.start as number, node.end as number, bound);
        else if (!node.attributes?.length) edits.appendLeft(node.source.end as number, ` with ${JSON_TYPE}`);
        break;
      }
      case "ImportExpression": {
        const { source, options } = node;
        if (relink(source, "import")?.isJson && !options)
          edits.appendLeft(source.end as number, `, { with: ${JSON_TYPE} }`);
        break;
      }
      case "CallExpression": {
        const callee =
          node.callee.type === "Identifier" || node.callee.type === "MemberExpression" ? textOf(node.callee) : "";
        // TypeScript writes `__require` for `import x = require()` in an ES module.
        if (/^(?:__)?require(?:\.resolve)?$/.test(callee))
          relink(node.arguments[0], "require", callee.endsWith(".resolve"));
        else if (callee === "import.meta.resolve") relink(node.arguments[0], "import", true);
        break;
      }
      case "NewExpression": {
        const [literal, from] = node.arguments;
        if (from && textOf(node.callee).endsWith("URL") && textOf(from).endsWith(".url")) relink(literal, "url");
      }
    }
  }
  return { edits: edits.hasChanged() ? edits : undefined, links };
}
