// `next dev` runs some modules through `eval`, past every loader: webpack all of them, and Turbopack those that were
// edited. The bundle is changed so that it hands their text to us first.
import type { Loss } from "@tickflame/run";
import { outputFolderOf } from "./output.ts";

/** `code` ends with its source map. `name` tells it from the bundle's other modules. */
export type InstrumentPart = (code: string, bundle: string, name: string) => string | undefined;

const HOOK_KEY = "tickflame.next";
const WEBPACK_MODULE = /^eval\((.*)\);$/gm;
const TURBOPACK_RUNTIME = "[turbopack]_runtime.js";
const TURBOPACK_UPDATE = "(0, eval)(`(require) => ${code}`)";
const SOURCE_URL = /\/\/# sourceURL=[^\r\n]*/g;
/** webpack may start the next comment on the same line. */
const INLINE_MAP = /\/\/# sourceMappingURL=data:[^,\r\n]*;base64,[\w+/=]*?(?=\/\/#|$)/m;

const MISSED_UPDATES = {
  problem: "This release of Next.js reloads edited server code in a way that tickflame doesn't know.",
  advice: "Start it with next dev --no-server-fast-refresh.",
};

/** A dependency's module says so in the name that ends it. */
function isAppModule(argument: string): boolean {
  const name = argument.slice(argument.lastIndexOf("//# sourceURL="));
  return name.startsWith("//# sourceURL=webpack-internal:") && !name.includes("/node_modules/");
}

/** Whether a bundle has code of the app that only `eval` compiles. */
export function hasEvaluatedModules(source: string, filename: string): boolean {
  return (
    outputFolderOf(filename) !== undefined && [...source.matchAll(WEBPACK_MODULE)].some(([, text]) => isAppModule(text))
  );
}

/** Returns what to make of a selected file's text. */
export function routeEvaluatedModules(
  instrumentPart: InstrumentPart,
  lost: (loss: Loss) => void,
): (source: string, filename: string) => string {
  function instrumentModule(text: string, bundle: string): string | undefined {
    const map = INLINE_MAP.exec(text)?.[0];
    if (!map) return undefined;
    const name = text.match(SOURCE_URL)?.at(-1) ?? "";
    const code = instrumentPart(`${text.replace(map, "")}\n${map}`, bundle, name);
    return code && `${code}\n`;
  }

  const hook = {
    module: (text: string, bundle: string): string => instrumentModule(text, bundle) ?? text,
    /** The text is an expression, whose value the probes' own statements must not replace. Nor may they be globals. */
    update(text: string, bundle: string): string {
      const code = instrumentModule(`const made = ${text}`, bundle);
      return code === undefined ? text : `(() => {${code}return made})()`;
    },
  };

  function callOf(method: keyof typeof hook, argument: string, bundle: string): string {
    Reflect.defineProperty(globalThis, Symbol.for(HOOK_KEY), { value: hook, configurable: true });
    return `globalThis[Symbol.for("${HOOK_KEY}")].${method}(${argument}, ${JSON.stringify(bundle)})`;
  }

  return (source, filename) => {
    if (!source.includes("eval") || source.includes(HOOK_KEY) || outputFolderOf(filename) === undefined) return source;
    if (!filename.endsWith(TURBOPACK_RUNTIME)) {
      return source.replace(WEBPACK_MODULE, (line, text: string) =>
        isAppModule(text) ? `eval(${callOf("module", text, filename)});` : line,
      );
    }
    if (source.includes("[Server HMR]") && !source.includes(TURBOPACK_UPDATE)) lost(MISSED_UPDATES);
    return source.replace(TURBOPACK_UPDATE, () => `(0, eval)(${callOf("update", "`(require) => ${code}`", filename)})`);
  };
}
