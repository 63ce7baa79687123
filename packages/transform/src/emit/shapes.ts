// The text of everything that is added to a file, for both emitters. None of it holds a line break.
// A function's text may be run where the file's names don't exist, so a body reaches them only through `typeof`.
import type { Shape } from "../plan/edit.ts";
import type { Link, Plan } from "../plan/plan.ts";

/** What goes before a target and what goes after it. */
export type Wrapper = [open: string, close: string];

// Method shorthand, because esbuild's keepNames would wrap an arrow in a helper of the file.
const IDLE_FRAME = "{s(v){return v},r(v){return v},x(){}}";

function timed(p: string, enter: string, id: number | string): Wrapper {
  return [`var ${p}d=typeof ${p}${enter}=="function"?${p}${enter}(${id}):0;try{`, `}finally{${p}d&&${p}x(${p}d)}`];
}

function framed(p: string, given: number | string): Wrapper {
  return [`var ${p}f=typeof ${p}a=="function"&&${p}a(${given})||${IDLE_FRAME};try{`, `}finally{${p}f.x()}`];
}

/** `p` is the plan's prefix. After it, `e b x c a n u w y` are the file's probes, and `d f l t` a function's own variables. */
export const SHAPES: Record<Shape, (p: string, id: number | string, owner: number | string) => Wrapper> = {
  timed: (p, id) => timed(p, "e", id),
  brief: (p, id) => timed(p, "b", id),
  framed,
  framedAsync: (p, id) => framed(p, `${id},1`),
  framedAsyncGenerator: (p, id) => framed(p, `${id},2`),
  counted: (p, id) => [`typeof ${p}c=="function"&&${p}c(${id});`, ""],
  countYield: (p, id) => [`(typeof ${p}y=="function"&&${p}y(${id}),`, ")"],
  suspend: (p, id) => [`${p}f.s(`, `,${id})`],
  suspendAtYield: (p, id) => [`${p}f.s(`, `,${id},1)`],
  resume: (p) => [`${p}f.r(`, ")"],
  resumeFirst: (p) => [`${p}f.r();`, ""],
  resumeAfter: (p) => ["try{", `}finally{${p}f.r()}`],
  iteration: (p, id) => [`{${p}f.r();try{`, `}finally{${p}f.s(0,${id})}}`],
  suspendOnDispose: (p, id) => ["", `;using ${p}g=typeof ${p}u=="function"?${p}u(${p}f,${id}):null;`],
  suspendOnLeaving: (p, id) => [`{let ${p}l=1;try{`, `;${p}l=0}finally{${p}l&&${p}f.s(0,${id})}}`],
  // To a runtime that knows nothing of returned promises, these four only resume the call.
  returnAsync: (p, id) => [`${p}f.r(`, `,${id})`],
  returnAsyncAsIs: (p, id) => [`${p}f.r(`, `,${id},1)`],
  forgetFirst: (p) => [`{${p}f.r(0,-1);`, "}"],
  forgetOtherwise: (p) => ["try{", `;${p}f.r(0,-1)}catch(${p}t){${p}f.r(0,-1);throw ${p}t}`],
  returnPlain: (p, id, owner) => [`(typeof ${p}w=="function"?${p}w:v=>v)(`, `,${id},${owner})`],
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

/** The probes that a body reaches through `typeof`, and all that the file uses. */
interface UsedProbes {
  guarded: string[];
  all: string[];
  disposes: boolean;
}

function probesOf({ edits }: Plan): UsedProbes {
  const used = new Set(edits.map((edit) => ("shape" in edit ? edit.shape : undefined)));
  const probes = (byShape: Partial<Record<Shape, string>>): string[] => [
    ...new Set(Object.entries(byShape).flatMap(([shape, probe]) => (used.has(shape as Shape) ? probe : []))),
  ];
  const guarded = probes({
    timed: "e",
    brief: "b",
    framed: "a",
    framedAsync: "a",
    framedAsyncGenerator: "a",
    counted: "c",
  });
  const others = probes({
    timed: "x",
    brief: "x",
    allocate: "n",
    allocateGuarded: "n",
    returnPlain: "w",
    countYield: "y",
  });
  return { guarded, all: [...guarded, ...others], disposes: used.has("suspendOnDispose") };
}

/**
 * Goes before the file's first statement. Where it can, it binds each probe once and for all: V8 then takes the probe
 * for a constant, and compiles the guards away.
 */
function header(plan: Plan, probes: UsedProbes): string {
  const { prefix: p, link } = plan;
  if (!plan.mayRunEarly) {
    const bindings = probes.all.map((probe) => `,${p}${probe}=${p}p.${probe}`);
    return `var ${p}p=${p}i()${bindings.join("")};`;
  }
  const imported = link.by === "import" ? `import{register1 as ${p}r}from${quote(link.specifier)};` : "";
  if (!plan.waitsAtTop) return `${imported}${p}i(1);`;
  // Node tells a module by the first error that it gives as CommonJS, and a wrapped `await` would give another.
  const asModule = link.by === "global" ? "export{};" : "";
  // The runtime of a page, or of an earlier release that loaded first, has no `t`.
  return `${asModule}${imported}var ${p}p=${p}i(1),${p}f=${p}p&&${p}p.t?${p}p.t():${IDLE_FRAME};`;
}

/**
 * Probes that are all hoisted. Each registers the file and is replaced by the runtime's. If there is no runtime when
 * the file loads, they are switched off; a stack overflow only puts registering off.
 */
function earlyProbes(p: string, register: string, { guarded, all }: UsedProbes): string {
  const adopt = all.map((probe) => `${p}${probe}=p.${probe};`).join("");
  const switchOff =
    all.map((probe) => (probe === "w" || guarded.includes(probe) ? `${p}${probe}=0;` : "")).join("") +
    (all.includes("n") ? `${p}n=v=>v` : "");
  return [
    `function ${p}i(t){try{var p=${register};${adopt}return p}`,
    `catch(e){if(t&&e.name!="RangeError"){${switchOff}}}}`,
    ...guarded.map((probe) => {
      const given = probe === "a" ? "i,k" : "i";
      return `function ${p}${probe}(${given}){var p=${p}i();return p?p.${probe}(${given}):0}`;
    }),
    all.includes("w") ? `function ${p}w(v,s,i){var p=${p}i();return p&&p.w?p.w(v,s,i):v}` : "",
    all.includes("y") ? `var ${p}y;` : "",
    all.includes("x") ? `function ${p}x(){}` : "",
    all.includes("n") ? `function ${p}n(v,i){var p=${p}i();return p?p.n(v,i):v}` : "",
  ].join("");
}

/** Goes at the end of the file, where its length is in nobody's way. */
function footer(plan: Plan, probes: UsedProbes, places: string): string {
  const { prefix: p, link, key, table, tableJson, settings } = plan;
  const counts = `${table.functions.length},${table.sites.length}`;
  const args = `"${key}",${counts},${quote(tableJson)},${escapeCharacters(JSON.stringify(settings))}`;
  const register = `${registerFunction(p, link)}(${args}${places})`;
  // With no runtime the file runs unrecorded. A stack overflow is the program's, as at any other call.
  const binder = `function ${p}i(){try{return ${register}}catch(e){if(e.name=="RangeError")throw e;return{n(v){return v}}}}`;
  const disposer = `function ${p}u(f,i){try{var k=Symbol.dispose}catch(e){}return k?{[k](){f.s(0,i)}}:null}`;
  return (plan.mayRunEarly ? earlyProbes(p, register, probes) : binder) + (probes.disposes ? disposer : "");
}

/** The two pieces that link a file to the runtime. The footer may carry `FilePlaces`, given the line that it is on. */
export function linkage(plan: Plan): { header: string; footer(places?: { line: number; ranges: number[] }): string } {
  const probes = probesOf(plan);
  return {
    header: header(plan, probes),
    footer(places) {
      const plain = footer(plan, probes, "");
      if (!places) return plain;
      const column = plain.indexOf("register1(");
      return footer(plan, probes, `,{line:${places.line},column:${column},ranges:"[${places.ranges}]"}`);
    },
  };
}
