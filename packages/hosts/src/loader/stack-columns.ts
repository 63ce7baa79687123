// A program that maps its own stack traces looks their columns up in the map on disk, which knows nothing of probes. In
// a minified file, the column decides the line. So whatever formats a trace is given the columns of the file on disk.
import { fileURLToPath } from "node:url";
import vm from "node:vm";
import { columnBeforeProbes } from "@tickflame/profile/column-shifts";

type Formatter = (error: Error, sites: NodeJS.CallSite[]) => unknown;

interface ShiftedFile {
  /** As JSON, until a trace passes through the file. */
  shifts: string | number[];
  /** Node has a map of the instrumented text, which its own formatter and `findSourceMap` go by. */
  isMappedByNode: boolean;
}

const { apply, defineProperty, get, getOwnPropertyDescriptor } = Reflect;
const functionText = Function.prototype.toString;

/** source-map-support and its forks read maps for themselves, whatever Node has. */
const READS_OWN_MAPS = /\bwrapCallSite\b/;

const files = new Map<string, ShiftedFile>();
const corrected = new WeakSet<object>();

function fileOf(site: NodeJS.CallSite): ShiftedFile | undefined {
  const name = site.getFileName() ?? "";
  try {
    return files.get(name.startsWith("file:") ? fileURLToPath(name) : name);
  } catch {
    // `vm` lets a script have any name.
    return undefined;
  }
}

function correct(site: NodeJS.CallSite, formatter: Formatter): NodeJS.CallSite {
  const file = corrected.has(site) ? undefined : fileOf(site);
  if (!file || (file.isMappedByNode && !READS_OWN_MAPS.test(apply(functionText, formatter, [])))) return site;
  const shifts = (file.shifts = typeof file.shifts === "string" ? JSON.parse(file.shifts) : file.shifts);
  const before = (line: number | null, column: number | null): number | null =>
    line && column ? columnBeforeProbes(shifts, line - 1, column - 1) + 1 : column;
  const column = before(site.getLineNumber(), site.getColumnNumber());
  const own: Record<PropertyKey, unknown> = {
    __proto__: null,
    getColumnNumber: () => column,
    getEnclosingColumnNumber: () => before(site.getEnclosingLineNumber(), site.getEnclosingColumnNumber()),
    toString: () => `${site}`.replace(/(?<=:\d+:)\d+(?=\)?$)/, `${column}`),
  };
  // A call site's methods can't be replaced, and work only on the real one.
  const proxy = new Proxy(site, {
    get(target, key) {
      const value = get(target, key);
      return own[key] ?? (typeof value === "function" && key !== "constructor" ? value.bind(target) : value);
    },
  });
  corrected.add(proxy);
  return proxy;
}

let probe: (() => boolean) | undefined;

/** While V8 formats one trace, it asks for no other to be formatted. Another realm can tell so without being seen. */
function isFormatting(): boolean {
  try {
    probe ??= vm.runInNewContext(
      "Error.stackTraceLimit = 0; Error.prepareStackTrace = () => false; () => new Error().stack !== false",
    );
    return probe!();
  } catch {
    // The stack is about to overflow.
    return false;
  }
}

const wrapped = new WeakMap<object, unknown>();

/** Each value gets an accessor of its own, so a descriptor that the program has saved puts that value back. */
function holdFormatter(current: unknown): boolean {
  return defineProperty(Error, "prepareStackTrace", {
    configurable: true,
    // Only Node gets the wrapper, so the program reads back what it wrote.
    get() {
      if (typeof current !== "function" || !isFormatting()) return current;
      const formatter = current as Formatter;
      const wrapper: Formatter = function (this: unknown, error, sites) {
        return apply(formatter, this, [error, sites.map((site) => correct(site, formatter))]);
      };
      wrapped.set(wrapper, formatter);
      return wrapper;
    },
    set: function set(this: object, value) {
      const given = wrapped.get(value) ?? value;
      if (this !== Error)
        defineProperty(this, "prepareStackTrace", { value, writable: true, enumerable: true, configurable: true });
      else if (getOwnPropertyDescriptor(Error, "prepareStackTrace")?.set === set) holdFormatter(given);
      // The program's own accessor stands in front of this one.
      else current = given;
    },
  });
}

/** Returns false if `Error` is frozen, or something else has taken the property over. */
function interceptFormatter(): boolean {
  const found = getOwnPropertyDescriptor(Error, "prepareStackTrace");
  return (!found || found.writable === true) && holdFormatter(found?.value);
}

let isIntercepting: boolean | undefined;

/** `shifts` is as in `ScriptNote`. Returns false if traces can't be corrected. */
export function keepStackColumns(filename: string, shifts: string, isMappedByNode: boolean): boolean {
  files.set(filename, { shifts, isMappedByNode });
  return (isIntercepting ??= interceptFormatter());
}
