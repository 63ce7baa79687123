// The parts of Node's module system that compilers have always relied on, but that its types leave out.
import Module from "node:module";

/** The mark on `Module` of a thread that has the loader. */
export const INSTALLED: symbol = Symbol.for("tickflame.loader");

export interface CommonJsModule extends Module {
  _compile(source: string, filename: string, format?: string): unknown;
  load(filename: string): unknown;
}

export interface ResolveContext {
  parentURL?: string;
  conditions: string[];
  importAttributes?: Record<string, string | undefined>;
}

export interface Resolved {
  url: string;
  format?: string | null;
  shortCircuit?: boolean;
}

export interface LoadContext {
  format?: string | null;
  conditions?: string[];
  /** Undefined for a `require`. */
  importAttributes?: Record<string, string | undefined>;
  /** Node's own last step uses this in place of the file. */
  source?: string;
}

export interface Loaded {
  format?: string | null;
  source?: string | ArrayBuffer | Uint8Array | null;
  shortCircuit?: boolean;
}

interface SyncHooks {
  resolve(
    specifier: string,
    context: ResolveContext,
    next: (id: string, context: ResolveContext) => Resolved,
  ): Resolved;
  load(url: string, context: LoadContext, next: (url: string, context: LoadContext) => Loaded): Loaded;
}

export const modules = Module as unknown as {
  new (id: string): CommonJsModule;
  prototype: CommonJsModule;
  _cache: Record<string, CommonJsModule>;
  _extensions: Record<string, (module: CommonJsModule, filename: string) => void>;
  _resolveFilename(request: string, parent: CommonJsModule | null | undefined, ...rest: unknown[]): string;
  register(specifier: string | URL, ...rest: unknown[]): void;
  registerHooks(hooks: Partial<SyncHooks>): { deregister(): void };
};

/** The flags that this thread was started with, from the command line and the environment. */
export function nodeFlags(): string {
  return [...process.execArgv, process.env.NODE_OPTIONS].join(" ");
}

export function sourceMapsAreOn(): boolean {
  return process.sourceMapsEnabled || Boolean(process.env.NODE_V8_COVERAGE);
}

/** Gives a wrapper the name and length of the function that it replaces. */
export function namedLike<T extends (...args: never[]) => unknown>({ name, length }: T, wrapper: T): T {
  return Object.defineProperties(wrapper, { name: { value: name }, length: { value: length } });
}
