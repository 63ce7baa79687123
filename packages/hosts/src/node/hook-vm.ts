// Beside Node's two loaders, `vm` is the only way to have V8 compile text under a file's name. So whatever loads files by
// itself comes through here. A CommonJS module is instrumented, and any other selected file is said to be missing.
import fs from "node:fs";
import Module from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";
import vm from "node:vm";
import { hasMetJest } from "../jest/adapt.ts";
import { callersOf } from "../loader/caller.ts";
import type { Loader } from "../loader/loader.ts";
import { hasProbes, SCRIPT_FILE } from "../loader/probed-text.ts";

type Constructor = new (...args: unknown[]) => object;

const { readFileSync } = fs;

const PROBLEM = "The program or a package compiled that code by itself, with node:vm.";
const ADVICE = "Build it with tickflame instrument, or leave it out with --exclude.";
/** These have a hook of their own, whose options may leave a file out, and which says so if it didn't take. */
const IN_VITEST = /[\\/]node_modules[\\/](?:vitest|vite-node)[\\/]/;
const IN_JEST = /[\\/]node_modules[\\/]jest-runtime[\\/]/;
/** In its `vm` pools Vitest runs these past its plugins, and so any file that is required or external. */
const IN_DEPENDENCY = /[\\/]node_modules[\\/]/;

function fileOf(name: unknown): string | undefined {
  try {
    const file = typeof name === "string" && (name.startsWith("file:") ? fileURLToPath(name) : name);
    return file && SCRIPT_FILE.test(file) ? path.resolve(file) : undefined;
  } catch {
    // A script can have any name.
    return undefined;
  }
}

const wrapperOf = (): string[] => (Module as unknown as { wrapper: string[] }).wrapper;

const withoutPreamble = (source: string): string => source.replace(/^\ufeff?(?:#!.*)?/, "");

function textOf(file: string): string | undefined {
  try {
    return withoutPreamble(readFileSync(file, "utf8"));
  } catch {
    return undefined;
  }
}

/** A subclass looks its base up at each `super()`, so the class stays what it was, and no frame of ours is below the code. */
function beforeBase(subclass: object, construct: ProxyHandler<Constructor>["construct"]): void {
  Reflect.setPrototypeOf(subclass, new Proxy(Object.getPrototypeOf(subclass), { construct }));
}

function addMethod(owner: object, key: string, value: unknown): void {
  Object.defineProperty(owner, key, { value, configurable: true, writable: true });
}

/** Tells when an inherited method is about to be called, and adds no frame to the call. */
function onLookup(owner: object, key: string, notice: () => void): void {
  Object.defineProperty(owner, key, {
    configurable: true,
    get: () => (notice(), Reflect.get(Object.getPrototypeOf(owner), key, owner)),
    set(value) {
      addMethod(owner, key, value);
    },
  });
}

/** `takeRequired` is true, once, for the file that `require` has handed to another's compiler. */
export function hookVm({ rewriter, log, instrumented }: Loader, takeRequired: (file: string) => boolean): void {
  /** The file that `code` is named after, if it is selected, has functions, and nothing has instrumented the code. */
  function unprobedFile(code: unknown, name: unknown, isLinked: boolean = false): string | undefined {
    const file = fileOf(name);
    if (!file || typeof code !== "string" || !rewriter.selects(file) || hasProbes(code)) return undefined;
    const isPastPlugins = isLinked || code.startsWith(wrapperOf()[0]) || IN_DEPENDENCY.test(file);
    const isRunner = (frame: string): boolean =>
      IN_VITEST.test(frame) ? !isPastPlugins : hasMetJest() && IN_JEST.test(frame);
    if (callersOf(unprobedFile, 6).some(isRunner) || !rewriter.hasFunctions(file)) return undefined;
    // Programs also label a snippet with their own file's name, or with one that they have made up.
    const mayBeLabel = instrumented.has(file) || !(path.isAbsolute(`${name}`) || `${name}`.startsWith("file:"));
    return mayBeLabel && !code.includes(textOf(file)?.trim() ?? "") ? undefined : file;
  }
  const noteMissed = (file: string): void =>
    log.lost({ problem: PROBLEM, advice: ADVICE, file: rewriter.nameOf(file) });

  /** Other text may be a part of the file, or have lines that aren't the file's. */
  function instrument(file: string, body: string | undefined): string | undefined {
    const isRequired = takeRequired(file);
    if (body === undefined || !(isRequired || textOf(file) === withoutPreamble(body))) return undefined;
    return rewriter.instrument(body, file, { stage: "final" });
  }

  beforeBase(vm.Script, (Base, args, newTarget) => {
    const { 0: code, 1: name, 4: cachedData, 5: producesCache, 6: context } = args;
    const file = unprobedFile(code, name);
    if (!file) return Reflect.construct(Base, args, newTarget);
    let made: vm.Script | undefined;
    const plain = (): vm.Script => (made ??= Reflect.construct(Base, args, newTarget) as vm.Script);
    const { 0: start, 1: end } = wrapperOf();
    const isModule = context === undefined && code.startsWith(start) && code.endsWith(end);
    const body = instrument(file, isModule ? code.slice(start.length, -end.length) : undefined);
    if (body === undefined) {
      // A script may be compiled only to check its syntax.
      for (const key of ["runInThisContext", "runInContext"]) onLookup(plain(), key, () => noteMissed(file));
      return plain();
    }
    const probedArgs = [start + body + end, ...args.slice(1)].with(4, undefined).with(5, false);
    const script = Reflect.construct(Base, probedArgs, newTarget);
    // The program's cache of V8's code is of the text that it gave.
    if (cachedData || producesCache) Object.assign(script, plain());
    addMethod(script, "createCachedData", () => plain().createCachedData());
    // The probes can't be reached from another context.
    addMethod(script, "runInContext", (...given: Parameters<vm.Script["runInContext"]>) => {
      noteMissed(file);
      return plain().runInContext(...given);
    });
    return script;
  });

  vm.compileFunction = new Proxy(vm.compileFunction, {
    apply(compile, self, args: Parameters<typeof vm.compileFunction>) {
      const { 0: code, 1: parameters, 2: options } = args;
      const file = unprobedFile(code, options?.filename);
      const body = file && instrument(file, options?.parsingContext ? undefined : code);
      if (file && body === undefined) noteMissed(file);
      if (body === undefined) return Reflect.apply(compile, self, args);
      const cached = (options!.cachedData || options!.produceCachedData) && Reflect.apply(compile, self, args);
      const compiled = compile(body, parameters, { ...options, cachedData: undefined, produceCachedData: false });
      return Object.assign(compiled, cached);
    },
  });

  // Only with --experimental-vm-modules.
  if (!vm.SourceTextModule) return;
  beforeBase(vm.SourceTextModule, (Base, args, newTarget) => {
    const file = unprobedFile(args[0]?.sourceText, args[0]?.identifier, true);
    if (file) noteMissed(file);
    return Reflect.construct(Base, args, newTarget);
  });
}
