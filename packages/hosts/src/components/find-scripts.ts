// Asks the project's own Vue or Svelte where a component's scripts are. A `<script>` in its markup is not one of them.
import { createRequire } from "node:module";
import path from "node:path";
import type { EmbeddedScript } from "@tickflame/transform";

interface VueCompiler {
  parse(
    code: string,
    options: { sourceMap: boolean },
  ): { descriptor: Record<"script" | "scriptSetup", VueBlock | null> };
}

interface VueBlock {
  lang?: string;
  loc: Record<"start" | "end", { offset: number }>;
}

interface SvelteCompiler {
  parse(code: string): Partial<Record<"module" | "instance", { start: number }>>;
}

const BLOCK = /<!--[^]*?-->|(<(script|style)(?:\s(?:"[^"]*"|'[^']*'|[^"'>])*)?(?<!\/)>)([^]*?)(<\/\2\s*>)/g;
const LANG = /\slang\s*=\s*["']?(\w+)/;

function load<Compiler>(name: string, file: string): Compiler {
  // A component of a linked package may have no compiler above it.
  const require = createRequire(file);
  return require(require.resolve(name, { paths: [path.dirname(file), process.cwd()] }));
}

function vueScripts(code: string, file: string): EmbeddedScript[] {
  const { descriptor } = load<VueCompiler>("vue/compiler-sfc", file).parse(code, { sourceMap: false });
  const blocks = [descriptor.script, descriptor.scriptSetup].filter((block) => block !== null);
  return blocks.map(({ loc, lang = "js" }) => ({ start: loc.start.offset, end: loc.end.offset, lang }));
}

function svelteScripts(code: string, file: string): EmbeddedScript[] {
  const byTag = new Map<number, EmbeddedScript>();
  // Svelte's parser knows no Sass, nor in version 4 TypeScript, so it gets the blocks empty.
  const markup = code.replace(BLOCK, (whole, open: string | undefined, _, text: string, close: string, at: number) => {
    if (!open) return whole;
    const lang = LANG.exec(open)?.[1].replace("typescript", "ts") ?? "js";
    byTag.set(at, { start: at + open.length, end: at + open.length + text.length, lang });
    return open + text.replace(/[^\n]/g, " ") + close;
  });
  // The parser would drop a byte order mark, and count from after it.
  const { module, instance } = load<SvelteCompiler>("svelte/compiler", file).parse(markup.replace(/^\ufeff/, " "));
  return [module, instance].flatMap((script) => (script && byTag.get(script.start)) || []);
}

const FINDERS: Record<string, typeof vueScripts | undefined> = { ".vue": vueScripts, ".svelte": svelteScripts };

export const isComponent = (file: string): boolean => path.extname(file) in FINDERS;

/** @throws If there is no compiler, or it can't read the markup. */
export function findScripts(code: string, file: string): EmbeddedScript[] {
  const scripts = code.includes("<script") ? (FINDERS[path.extname(file)]?.(code, file) ?? []) : [];
  return scripts.sort((a, b) => a.start - b.start);
}
