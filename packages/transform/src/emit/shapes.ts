// The text of everything that is added to a file, for both emitters. None of it holds a line break.
// A function's text may be run where the file's names don't exist, so a body reaches them only through `typeof`.
import type { Shape } from "../plan/edit.ts";
import type { Link, Plan } from "../plan/plan.ts";

/** What goes before a target and what goes after it. */
export type Wrapper = [open: string, close: string];

// Method shorthand, because esbuild's keepNames would wrap an arrow in a helper of the file.
const IDLE_FRAME = "{s(v){return v},r(v){return v},x(){}}";

/** `p` is the plan's prefix. After it, `e x c a n u` are the file's probes, and `d f l` a function's own variables. */
export const SHAPES: Record<Shape, (p: string, id: number | string) => Wrapper> = {
  timed: (p, id) => [`var ${p}d=typeof ${p}e=="function"?${p}e(${id}):0;try{`, `}finally{${p}d&&${p}x(${p}d)}`],
  framed: (p, id) => [`var ${p}f=typeof ${p}a=="function"&&${p}a(${id})||${IDLE_FRAME};try{`, `}finally{${p}f.x()}`],
  counted: (p, id) => [`typeof ${p}c=="function"&&${p}c(${id});`, ""],
  suspend: (p, id) => [`${p}f.s(`, `,${id})`],
  resume: (p) => [`${p}f.r(`, ")"],
  resumeFirst: (p) => [`${p}f.r();`, ""],
  resumeAfter: (p) => ["try{", `}finally{${p}f.r()}`],
  iteration: (p, id) => [`{${p}f.r();try{`, `}finally{${p}f.s(0,${id})}}`],
  suspendOnDispose: (p, id) => ["", `;using ${p}g=typeof ${p}u=="function"?${p}u(${p}f,${id}):null;`],
  suspendOnLeaving: (p, id) => [`{let ${p}l=1;try{`, `;${p}l=0}finally{${p}l&&${p}f.s(0,${id})}}`],
  allocate: (p, id) => [`${p}n(`, `,${id})`],
  allocateGuarded: (p, id) => [`(typeof ${p}n=="function"?${p}n:v=>v)(`, `,${id})`],
};

/** Keeps the output ASCII, whatever the encoding of the file, and safe inside a `<script>`. */
function escapeCharacters(text: string): string {
  return text.replace(/[^ -~]|</g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function quote(text: string): string {
  return `'${escapeCharacters(text.replace(/['\\]/g, "\\$&"))}'`;
}

/** Around a function that has lost its name. The property gives the name back without binding it. */
export function maker(p: string, id: number, name: string): Wrapper {
  const key = quote(name);
  return [`function ${p}m${id}(){return{${name === "__proto__" ? `[${key}]` : key}:`, `}[${key}]}`];
}

export function makerCalls(p: string, names: string[]): string {
  return `var ${names.map((name, id) => `${name}=${p}m${id}()`).join(",")};`;
}

function registerFunction(p: string, link: Link): string {
  if (link.by === "global") return "__tickflame__.register1";
  if (link.by === "sandbox")
    return 'globalThis.process.getBuiltinModule("vm").runInThisContext("__tickflame__").register1';
  if (link.by === "import") return `${p}r`;
  const load = link.by === "createRequire" ? 'process.getBuiltinModule("module").createRequire(__filename)' : link.by;
  return `${load}(${quote(link.specifier)}).register1`;
}

/** Goes before the file's first statement. */
export function header({ prefix: p, link }: Plan): string {
  const imported = link.by === "import" ? `import{register1 as ${p}r}from${quote(link.specifier)};` : "";
  return `${imported}${p}i(1);`;
}

/**
 * Goes at the end of the file, where its length is in nobody's way. It is all hoisted, because in an import cycle a
 * function can run before its file does. Each probe registers the file and is replaced by the runtime's. If there is
 * no runtime when the file loads, the probes are switched off; a stack overflow only puts registering off.
 */
export function footer({ prefix: p, link, key, table, tableJson, settings, edits }: Plan): string {
  const used = new Set(edits.map((edit) => ("shape" in edit ? edit.shape : undefined)));
  const guarded = [used.has("timed") && "e", used.has("framed") && "a", used.has("counted") && "c"].filter(Boolean);
  const allocates = used.has("allocate") || used.has("allocateGuarded");
  const probes = [...guarded, used.has("timed") && "x", allocates && "n"].filter(Boolean);

  const counts = `${table.functions.length},${table.sites.length}`;
  const args = `"${key}",${counts},${quote(tableJson)},${escapeCharacters(JSON.stringify(settings))}`;
  const adopt = probes.map((probe) => `${p}${probe}=p.${probe};`).join("");
  const switchOff = guarded.map((probe) => `${p}${probe}=0;`).join("") + (allocates ? `${p}n=v=>v` : "");
  return [
    `function ${p}i(t){try{var p=${registerFunction(p, link)}(${args});${adopt}return p}`,
    `catch(e){if(t&&e.name!="RangeError"){${switchOff}}}}`,
    ...guarded.map((probe) => `function ${p}${probe}(i){var p=${p}i();return p?p.${probe}(i):0}`),
    used.has("timed") ? `function ${p}x(){}` : "",
    allocates ? `function ${p}n(v,i){var p=${p}i();return p?p.n(v,i):v}` : "",
    used.has("suspendOnDispose")
      ? `function ${p}u(f,i){try{var k=Symbol.dispose}catch(e){}return k?{[k](){f.s(0,i)}}:null}`
      : "",
  ].join("");
}
