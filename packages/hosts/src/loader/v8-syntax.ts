// V8 knows some syntax that the parser doesn't, such as that of `--allow-natives-syntax`.
import vm from "node:vm";

const LINKS =
  /\b(?:import\s*|(?:import|export)\b[^;"'`()=]*?\bfrom\s*)(["'])[^\n]*?\1(?:\s*with\s*\{[^}]*\})?|\bexport\s*\{[^}]*\}/g;
/** What the parser says of a module that V8 refuses too, and would accept as the body of a function. */
const BREAKS_MODULE_RULE = /:\d+:\d+: .*(?:export|import|already been declared|'return'|new\.target)/i;

/** Without a flag, Node can't compile a module and not run it. So it is tried as the body of an async function. */
function asFunction(source: string): string {
  const body = source
    .replace(/^\ufeff?#!.*/, "")
    .replace(LINKS, "")
    .replace(/\bexport\s+default\b(?=\s*(?:async\s+)?(?:function[\s*]+|class\s+(?!extends\b))[\w$])/g, "")
    .replace(/\bexport\s+default\b/g, "0,")
    .replace(/\bexport\s+(?=(?:async|class|const|function|let|var)\b)/g, "")
    .replace(/\bimport\.meta\b/g, "this");
  return `"use strict"; async () => {${body}\n};`;
}

function compiles(body: string): boolean {
  try {
    return Boolean(vm.compileFunction(body));
  } catch {
    return false;
  }
}

/** Whether V8 takes a file of which the parser said `problem`. Without `sourceType` it may be of either kind. */
export function v8Accepts(source: string, sourceType: "module" | undefined, problem: string): boolean {
  if (sourceType !== "module" && compiles(source)) return true;
  const isModule = sourceType === "module" || /^\s*(?:import|export)\b/m.test(source);
  return isModule && !BREAKS_MODULE_RULE.test(problem) && compiles(asFunction(source));
}
