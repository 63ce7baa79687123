// What every bundler's plugin does with a module.
import path from "node:path";
import type { NamesTable } from "@tickflame/profile";
import {
  type InstrumentOptions,
  instrumentSource,
  isInstrumented,
  linkTo,
  SourceError,
  type SourceMap,
} from "@tickflame/transform";
import { functionsIn, type ResolvedSelection, resolveSelection } from "@tickflame/transform/selection";
import { admitsBuild, type PluginOptions, printNote } from "./plugin-options.ts";
import { warnOfReactCompiler } from "./react-compiler-warning.ts";

export const RUNTIME = "tickflame/runtime";

const SCRIPT = /\.[cm]?[jt]sx?$/;
/** These import a file's text or address, or a stub that starts it as a worker. */
const NOT_THE_CODE = /[?&](?:raw|url|inline|worker|sharedworker)(?:[&=]|$)/;
const MODULE_SYNTAX = /^\s*(?:import|export)\b(?!\s*\()/m;
const COMMONJS_SYNTAX = /\brequire\(|\bmodule\.exports\b|\bexports[.[]/;

type Hints = Partial<Pick<InstrumentOptions, "runtime" | "sourceType" | "inputSourceMap" | "sourceMap">>;

interface Output {
  code: string;
  map: SourceMap | null;
}

export function fileOf(id: string): string {
  return id.replace(/\?[^/]*$/, "");
}

/** Rollup and Vite take a file with no imports or exports for an ES module, whatever its `package.json` says. */
export function moduleUnlessCommonJs(code: string): Hints["sourceType"] {
  return COMMONJS_SYNTAX.test(code) && !MODULE_SYNTAX.test(code) ? undefined : "module";
}

export function runtimeFile(name: string): string {
  return path.join(__dirname, "browser", name);
}

export class Instrumenter {
  /** Undefined until the build starts, and in a build that is left alone. */
  selection: ResolvedSelection | undefined;
  #admitted: ResolvedSelection | undefined;
  readonly #tables = new Map<string, NamesTable>();
  #hasReported = false;

  /** Reads the lists. They aren't read again in a watch, or a survey would narrow itself half-way. */
  start(options: PluginOptions | undefined, isProduction: boolean): void {
    const admitted = admitsBuild(options, isProduction);
    const host = { missingList: "survey", ownOptions: ["production"] } satisfies Parameters<typeof resolveSelection>[1];
    const selection =
      this.#admitted ?? resolveSelection(options, { ...host, onNote: admitted ? printNote : undefined });
    if (admitted) this.#admitted = selection;
    // One plugin may serve a development build, and then a production one.
    this.selection = admitted ? selection : undefined;
  }

  includes(id: string): boolean {
    const file = fileOf(id);
    const isSource = path.isAbsolute(file) && !id.includes("\0") && SCRIPT.test(file) && !NOT_THE_CODE.test(id);
    return isSource && this.selection !== undefined && this.selection.includesFile(path.normalize(file));
  }

  instrument(code: string, id: string, hints: Hints = {}): Output | undefined {
    const { selection } = this;
    if (!selection || !this.includes(id)) return undefined;
    return this.attempt(id, () => {
      const request = { filename: fileOf(id), selection, runtime: linkTo(RUNTIME) };
      const made = instrumentSource(code, { ...request, sourceMap: "unchained", ...hints });
      if (made.changed) warnOfReactCompiler(code, fileOf(id), selection.root);
      // The functions of a file that came instrumented are unknown, so a report would be wrong.
      if (!made.changed && isInstrumented(code)) this.#hasReported = true;
      return made.changed ? made : undefined;
    });
  }

  /** Runs a transform of a module. If that refuses the source, the user is warned. */
  attempt(id: string, transform: () => (Output & { table: NamesTable }) | undefined): Output | undefined {
    try {
      const made = transform();
      if (made) this.#tables.set(id, made.table);
      return made && { code: made.code, map: made.map };
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      printNote(`warning: ${error.message.replace(/\.$/, "")}. That file is built as it is, and is not recorded.`);
      return undefined;
    }
  }

  /** For Rollup's `generateBundle`. The Babel plugin can't see what the bundler's build is for. */
  reportBundle(bundle: Record<string, { fileName: string; code?: string }>): void {
    if (this.selection) return this.report();
    const probed = Object.values(bundle).find(({ code = "" }) => isInstrumented(code));
    if (!probed) return;
    printNote(
      `warning: ${probed.fileName} has probes all the same, from the Babel plugin or an instrumented input. ` +
        "NODE_ENV=production tells the Babel plugin that a build is for production.",
    );
  }

  /** For the end of a build that has seen every module. */
  report(): void {
    if (!this.selection || this.#hasReported) return;
    this.#hasReported = true;
    const functions = [...functionsIn(this.#tables.values())];
    this.selection.warnings(functions).forEach(printNote);
    const { mode } = this.selection.settings;
    if (functions.length > 0) printNote(`This build is instrumented (${mode}, functions: ${functions.length}).`);
  }
}
