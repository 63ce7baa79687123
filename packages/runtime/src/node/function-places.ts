// Tells which instrumented function a frame of V8's profiler is. Each function shows its own place at its first call,
// so this holds whatever has compiled, bundled or minified the code since it was instrumented.

/** Lines and columns count from 0. */
export interface SampledFrame {
  url: string;
  lineNumber: number;
  columnNumber: number;
}

/** V8 places a function at its parameters, which lie between its first token and its probe. */
interface Head {
  id: number;
  fromColumn: number;
  toColumn: number;
}

export type Probe = (id: number) => unknown;

function pathOf(url: string): string {
  try {
    return process.getBuiltinModule("node:url").fileURLToPath(url);
  } catch {
    // `vm` lets a script have any name.
    return url;
  }
}

export class FunctionPlaces {
  readonly #heads = new Map<string, Map<number, Head[]>>();
  readonly #scripts = new Map<string, string>();

  /** The profiler gives a script's path as a URL. A reloaded module differs only in its query. */
  #scriptOf(name: string): string {
    let script = this.#scripts.get(name);
    if (script === undefined) {
      script = name.startsWith("file:///") ? pathOf(name) : name;
      this.#scripts.set(name, script);
    }
    return script;
  }

  /** Notes that the function which is calling `probe` has this id. The `Error` here is not the program's. */
  locateCaller(id: number, probe: Probe): void {
    const holder: { stack?: NodeJS.CallSite[] } = {};
    Error.stackTraceLimit = 1;
    Error.prepareStackTrace = (_, sites) => sites;
    Error.captureStackTrace(holder, probe);
    const site = holder.stack?.[0];
    const name = site?.getScriptNameOrSourceURL();
    if (!site || !name) return;
    const script = this.#scriptOf(name);
    const lines = this.#heads.get(script) ?? new Map<number, Head[]>();
    this.#heads.set(script, lines);
    const [first, last] = [site.getEnclosingLineNumber()! - 1, site.getLineNumber()! - 1];
    for (let line = first; line <= last; line++) {
      const fromColumn = line === first ? site.getEnclosingColumnNumber()! - 1 : 0;
      const head = { id, fromColumn, toColumn: line === last ? site.getColumnNumber()! - 1 : Infinity };
      if (!lines.get(line)?.push(head)) lines.set(line, [head]);
    }
  }

  idOf({ url, lineNumber, columnNumber }: SampledFrame): number | undefined {
    const heads = this.#heads.get(this.#scriptOf(url))?.get(lineNumber);
    return heads?.find(({ fromColumn, toColumn }) => fromColumn <= columnNumber && columnNumber <= toColumn)?.id;
  }
}
