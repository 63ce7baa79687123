// Runs one test in a fresh realm of this process. Needs --experimental-vm-modules.
import fs from "node:fs";
import path from "node:path";
import { setImmediate } from "node:timers/promises";
import vm from "node:vm";
import type { TestCase } from "./test-file.ts";

export interface Build {
  /** The text to run in place of a file's. */
  compile(source: string, file: string, sourceType: "script" | "module"): string;
  /** What `tickflame/runtime` is, in both module systems. */
  runtime?: Record<string, unknown>;
  harness: Map<string, vm.Script>;
}

/** A test has no timers, so one that hasn't finished after this many turns of the event loop never will. */
const MAX_TURNS = 20;

function createRealm(build: Build, print: (text: unknown) => void): vm.Context {
  const context = vm.createContext(vm.constants.DONT_CONTEXTIFY);
  const $262 = {
    global: context,
    createRealm: () => createRealm(build, print).$262,
    evalScript: (source: string) => vm.runInContext(source, context),
  };
  for (const [name, value] of Object.entries({ $262, print, require: () => build.runtime })) {
    Object.defineProperty(context, name, { value, writable: true, configurable: true });
  }
  return context;
}

class ModuleLoader {
  readonly #modules = new Map<string, vm.Module>();
  readonly #context: vm.Context;
  readonly #build: Build;
  readonly #folder: string;
  #linking: Promise<unknown> = Promise.resolve();

  constructor(context: vm.Context, build: Build, folder: string) {
    this.#context = context;
    this.#build = build;
    this.#folder = folder;
  }

  #synthetic(exports: Record<string, unknown>): vm.Module {
    const module: vm.SyntheticModule = new vm.SyntheticModule(
      Object.keys(exports),
      () => Object.entries(exports).forEach(([name, value]) => module.setExport(name, value)),
      { context: this.#context },
    );
    return module;
  }

  #create(specifier: string, file: string): vm.Module {
    if (specifier === "tickflame/runtime") return this.#synthetic({ register1: this.#build.runtime?.register1 });
    const source = fs.readFileSync(file, "utf8");
    if (file.endsWith(".json")) {
      return this.#synthetic({ default: vm.runInContext("JSON.parse", this.#context)(source) });
    }
    const options = { context: this.#context, identifier: file, importModuleDynamically: this.import };
    return new vm.SourceTextModule(this.#build.compile(source, file, "module"), options);
  }

  readonly get = (specifier: string): vm.Module => {
    const file = path.resolve(this.#folder, specifier);
    if (!this.#modules.has(file)) this.#modules.set(file, this.#create(specifier, file));
    return this.#modules.get(file)!;
  };

  readonly import = async (specifier: string): Promise<vm.Module> => {
    const module = this.get(specifier);
    // Two graphs that share a module can't be linked at once.
    const linked = this.#linking.then(() => (module.status === "unlinked" ? module.link(this.get) : undefined));
    this.#linking = linked.catch(() => {});
    await linked;
    if (module.status !== "evaluating") await module.evaluate();
    return module;
  };
}

function describe(error: unknown): string {
  try {
    return `${(error as Error).constructor.name}: ${(error as Error).message}`;
  } catch {
    return "a value that is no error was thrown";
  }
}

/** A test that must not even compile needs no realm. */
function checkEarlyError({ source, file, variant }: TestCase, build: Build): string | undefined {
  const code = build.compile(source, file, variant === "module" ? "module" : "script");
  try {
    void (variant === "module" ? new vm.SourceTextModule(code) : new vm.Script(code));
    return "expected an early error, got none";
  } catch (error) {
    return (error as Error).name === "SyntaxError" ? undefined : describe(error);
  }
}

/** Resolves to why the test failed, or to undefined if it passed. */
export async function runTest(test: TestCase, build: Build, harnessFolder: string): Promise<string | undefined> {
  if (test.failsEarly) return checkEarlyError(test, build);
  let printed: string | undefined;
  let thrown: string | undefined;
  let isEvaluating = false;
  const context = createRealm(build, (text) => (printed ??= String(text)));
  const loader = new ModuleLoader(context, build, path.dirname(test.file));
  try {
    for (const name of test.includes) {
      const file = path.join(harnessFolder, name);
      if (!build.harness.has(name)) {
        build.harness.set(name, new vm.Script(build.compile(fs.readFileSync(file, "utf8"), file, "script")));
      }
      build.harness.get(name)!.runInContext(context);
    }
    if (test.variant === "module") {
      isEvaluating = true;
      loader
        .import(test.file)
        .catch((error) => (thrown = describe(error)))
        .finally(() => (isEvaluating = false));
    } else {
      const code = build.compile(test.source, test.file, "script");
      const script = new vm.Script(code, { filename: test.file, importModuleDynamically: loader.import });
      script.runInContext(context);
    }
  } catch (error) {
    thrown = describe(error);
  }
  const isPending = (): boolean => thrown === undefined && (isEvaluating || (test.isAsync && printed === undefined));
  for (let turn = 0; turn < MAX_TURNS && isPending(); turn++) await setImmediate();

  if (test.expectedError) {
    const isExpected = thrown?.startsWith(`${test.expectedError}:`);
    return isExpected ? undefined : `expected ${test.expectedError}, got ${thrown ?? "no error"}`;
  }
  if (isPending()) return "did not finish";
  return thrown ?? (test.isAsync && printed !== "Test262:AsyncTestComplete" ? printed : undefined);
}
