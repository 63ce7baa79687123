// Runs a lone TypeScript file as tsx would, on any Node: formats follow package.json, and imports follow tsconfig.json.
import fs from "node:fs";
import { isBuiltin } from "node:module";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import {
  createConfigFinder,
  findModuleFile,
  isFileOnDisk,
  type ModuleFormat,
  resolveImport,
} from "@tickflame/build/typescript";
import { withoutMapComment } from "@tickflame/profile/map-comment";
import { NEEDS_COMPILING } from "../environment.ts";
import type { LoadContext, Loaded, ResolveContext, Resolved } from "./node-internals.ts";
import type { Rewriter } from "./rewriter.ts";

const { readFileSync } = fs;

const IN_DEPENDENCY = /[\\/]node_modules[\\/]/;
const SCRIPT = /\.[cm]?[jt]sx?$/;

export interface TypeScriptLoader {
  /** The file that only TypeScript's rules find for a specifier, if any. */
  find(specifier: string, importer: string): string | undefined;
  /** What `require` gives a file. Only the program's entry can be an ES module here. */
  compileForRequire(filename: string, isMain: boolean): { code: string; format: ModuleFormat };
  /** The specifier that Node should resolve in place of an import's own. */
  redirect(specifier: string, context: ResolveContext): string;
  /** A second try, at the file that Node looked for in vain, as for `#alias.js` or `package/file`. */
  retry(error: unknown): string | undefined;
  withFormat(resolved: Resolved, context: ResolveContext): Resolved;
  /** Undefined for a file that Node loads by itself. */
  load(filename: string, context: LoadContext): Loaded | undefined;
}

function packageType(folder: string): string | undefined {
  const manifest = path.join(folder, "package.json");
  if (isFileOnDisk(manifest)) return JSON.parse(readFileSync(manifest, "utf8").trim()).type;
  return path.dirname(folder) === folder ? undefined : packageType(path.dirname(folder));
}

/** Undefined where neither the extension nor package.json says. */
function declaredFormat(filename: string): string | undefined {
  if (filename.endsWith(".mts")) return "module";
  return filename.endsWith(".cts") ? "commonjs" : packageType(path.dirname(filename));
}

/** TypeScript lets JSON be imported with no attribute, and by its keys. */
function jsonModule(text: string): string {
  const data: unknown = JSON.parse(text);
  const keys = data && typeof data === "object" && !Array.isArray(data) ? Object.keys(data) : [];
  const named = keys
    .filter((key) => key !== "default" && key.isWellFormed())
    .map(
      (key, index) => `const v${index} = data[${JSON.stringify(key)}]; export { v${index} as ${JSON.stringify(key)} };`,
    );
  return [`const data = JSON.parse(${JSON.stringify(text)}); export default data;`, ...named].join("\n");
}

export function createTypeScriptLoader(rewriter: Rewriter): TypeScriptLoader {
  const findConfig = createConfigFinder();
  const formats = new Map<string, ModuleFormat>();

  const compile = (filename: string, format: ModuleFormat): ReturnType<Rewriter["compile"]> =>
    rewriter.compile(filename, format, findConfig(filename)?.cacheKey ?? "");

  /** Where nothing declares it, a file is an ES module only if it must be, or is imported by one that must. */
  function chooseFormat(filename: string, importer: string): ModuleFormat {
    const declared = declaredFormat(filename);
    if (declared) return declared === "module" ? "module" : "commonjs";
    const { code, needsModule } = compile(filename, "commonjs");
    const hasModuleSyntax = code.includes('(exports, "__esModule"') && !code.includes("module.exports");
    const followsImporter = hasModuleSyntax && formats.get(importer) === "module" && !declaredFormat(importer);
    return needsModule || followsImporter ? "module" : "commonjs";
  }

  function formatOf(filename: string, importer: string = ""): ModuleFormat {
    const format = formats.get(filename) ?? chooseFormat(filename, importer);
    formats.set(filename, format);
    return format;
  }

  function find(specifier: string, importer: string): string | undefined {
    if (isBuiltin(specifier) || !SCRIPT.test(importer) || path.dirname(importer) === __dirname) return undefined;
    if (IN_DEPENDENCY.test(importer) && !NEEDS_COMPILING.test(importer)) return undefined;
    if (path.isAbsolute(specifier)) return findModuleFile(specifier, NEEDS_COMPILING.test(importer));
    return resolveImport(specifier, importer, findConfig(importer));
  }

  const importerOf = ({ parentURL }: ResolveContext): string | undefined =>
    parentURL?.startsWith("file:") ? fileURLToPath(parentURL) : undefined;

  return {
    find,
    compileForRequire(filename, isMain) {
      const format = isMain ? formatOf(filename) : "commonjs";
      return { code: compile(filename, format).code, format };
    },
    redirect(specifier, context) {
      const importer = importerOf(context);
      const [, name, suffix = ""] = /^(.[^?#]*)(.*)$/s.exec(specifier) ?? [];
      const found = importer && name && find(name.startsWith("file:") ? fileURLToPath(name) : name, importer);
      return found ? pathToFileURL(found).href + suffix : specifier;
    },
    retry(error) {
      const { url } = error as { url?: unknown };
      const found = String(url).startsWith("file:") && findModuleFile(fileURLToPath(String(url)), false);
      return found ? pathToFileURL(found).href : undefined;
    },
    withFormat(resolved, context) {
      const filename = resolved.url.startsWith("file:") ? fileURLToPath(resolved.url) : "";
      return NEEDS_COMPILING.test(filename)
        ? { ...resolved, format: formatOf(filename, importerOf(context)) }
        : resolved;
    },
    load(filename, context) {
      if (filename.endsWith(".json") && !context.importAttributes?.type) {
        return { format: "module", source: jsonModule(readFileSync(filename, "utf8").trim()), shortCircuit: true };
      }
      if (!NEEDS_COMPILING.test(filename)) return undefined;
      const format = formatOf(filename);
      const { code } = compile(filename, format);
      if (format === "module") return { format, source: code, shortCircuit: true };
      // CommonJS that a hook supplies gets a `require` without `cache` or `extensions`. So this hands over to the real
      // loader, and keeps the code behind a `return` only for Node to read the export names from.
      const handOver = `return arguments[2].constructor._extensions[".cts"](arguments[2], arguments[3]);`;
      const exportsOnly = withoutMapComment(code).replace(/^#!.*/, "");
      return { format, source: `${handOver}\n${exportsOnly}`, shortCircuit: true };
    },
  };
}
