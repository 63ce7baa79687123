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
/** Vitest runs these past its plugins, in its `vm` pools. */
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

/** `takeRequired` is true, once, for the file that `require` has handed to another's compiler. */
export function hookVm({ rewriter, log, instrumented }: Loader, takeRequired: (file: string) => boolean): void {
  /** The file that `code` is named after, if it is selected, has functions, and nothing has instrumented the code. */
  function unprobedFile(code: unknown, name: unknown): string | undefined {
    const file = fileOf(name);
    if (!file || typeof code !== "string" || !rewriter.selects(file) || hasProbes(code)) return undefined;
    const isRunner = (frame: string): boolean =>
      IN_VITEST.test(frame) ? !IN_DEPENDENCY.test(file) : hasMetJest() && IN_JEST.test(frame);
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
    if (body === undefined || !(isRequired || textOf(file) === withoutPreamble(body))) return void noteMissed(file);
    return rewriter.instrument(body, file, { stage: "final" });
  }

  beforeBase(vm.Script, (Base, args, newTarget) => {
    const { 0: code, 1: name, 6: context } = args;
    const file = unprobedFile(code, name);
    if (!file) return Reflect.construct(Base, args, newTarget);
    const { 0: start, 1: end } = (Module as unknown as { wrapper: string[] }).wrapper;
    const isModule = context === undefined && code.startsWith(start) && code.endsWith(end);
    const body = instrument(file, isModule ? code.slice(start.length, -end.length) : undefined);
    if (body === undefined) return Reflect.construct(Base, args, newTarget);
    // A cache of V8's code is neither used for this text, nor made of it.
    const script = Reflect.construct(
      Base,
      args
        .with(0, start + body + end)
        .with(4, undefined)
        .with(5, false),
      newTarget,
    );
    // The probes can't be reached from another context.
    function runInContext(...given: Parameters<vm.Script["runInContext"]>): unknown {
      noteMissed(file!);
      return (Reflect.construct(Base, args, newTarget) as vm.Script).runInContext(...given);
    }
    return Object.defineProperty(script, "runInContext", { value: runInContext, configurable: true, writable: true });
  });

  vm.compileFunction = new Proxy(vm.compileFunction, {
    apply(compile, self, args: Parameters<typeof vm.compileFunction>) {
      const { 0: code, 1: parameters, 2: options } = args;
      const file = unprobedFile(code, options?.filename);
      const body = file && instrument(file, options?.parsingContext ? undefined : code);
      if (body === undefined) return Reflect.apply(compile, self, args);
      return compile(body, parameters, { ...options, cachedData: undefined, produceCachedData: false });
    },
  });

  // Only with --experimental-vm-modules.
  if (!vm.SourceTextModule) return;
  beforeBase(vm.SourceTextModule, (Base, args, newTarget) => {
    const file = unprobedFile(args[0]?.sourceText, args[0]?.identifier);
    if (file) noteMissed(file);
    return Reflect.construct(Base, args, newTarget);
  });
}
