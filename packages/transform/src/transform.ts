import path from "node:path";
import { inspect } from "node:util";
import { TickflameError } from "@tickflame/profile";
import { instrumentSource } from "./instrument-source.ts";
import type { SourceMap } from "./parse/input-map.ts";
import type { SourceType } from "./parse/module-kind.ts";
import { relativePath } from "./selection/file-filter.ts";
import type { RuntimeLink, SelectionOptions } from "./selection/options.ts";
import { resolveSelection } from "./selection/selection.ts";

export interface TransformOptions extends SelectionOptions {
  /** Names the file's functions, and its extension chooses the syntax. Default: `unknown`, in any syntax. */
  filename?: string;
  /** Default: by the extension, then the syntax, then the nearest `package.json`. */
  sourceType?: SourceType;
  /** The code's own map, or its JSON. Default: the one that its `sourceMappingURL` comment names. `false`: none. */
  inputSourceMap?: object | string | false | null;
  /** Default: true. */
  sourceMap?: boolean;
  /** What the output imports or requires. Default: `tickflame/runtime`. */
  runtime?: string;
}

export interface TransformResult {
  code: string;
  /** To the original source, with `sources` relative to the file's folder. Null if the code is unchanged. */
  map: SourceMap | null;
  changed: boolean;
  /** The functions that were instrumented. */
  functions: { file: string; name: string; line: number }[];
  /** The functions that were selected and left alone. */
  skipped: { file: string; name: string; line: number; reason: string }[];
}

export function linkTo(specifier: string = "tickflame/runtime"): RuntimeLink {
  return { kind: "module", importSpecifier: specifier, requireSpecifier: specifier };
}

const OWN_OPTIONS: Record<string, [expected: string, accepts: (value: unknown) => boolean]> = {
  filename: ["a path", (value) => typeof value === "string" && value !== ""],
  sourceType: [
    '"module", "commonjs" or "script"',
    (value) => value === "module" || value === "commonjs" || value === "script",
  ],
  inputSourceMap: [
    "a source map, its JSON or false",
    (value) => value === false || typeof value === "string" || typeof value === "object",
  ],
  sourceMap: ["true or false", (value) => typeof value === "boolean"],
  runtime: ["a module specifier", (value) => typeof value === "string" && value !== ""],
};

function checkArguments(code: unknown, options: TransformOptions): void {
  if (typeof code !== "string") {
    throw new TickflameError(
      `transform() takes the source as a string, not ${inspect(code, { maxArrayLength: 3 }).slice(0, 60)}.`,
    );
  }
  for (const [name, [expected, accepts]] of Object.entries(OWN_OPTIONS)) {
    const value = options[name as keyof TransformOptions];
    if (value == null || accepts(value)) continue;
    throw new TickflameError(`tickflame's option "${name}" takes ${expected}, not ${inspect(value)}.`);
  }
}

/**
 * Instruments one file. Types and JSX stay as they are, and so does every line.
 *
 * @throws TickflameError for a bad option, a missing candidate list, or code that doesn't parse.
 */
export function transform(code: string, options: TransformOptions = {}): TransformResult {
  const selection = resolveSelection(options, { ownOptions: Object.keys(OWN_OPTIONS) });
  checkArguments(code, options);
  const filename = path.resolve(options.filename ?? "unknown");
  if (!selection.includesFile(filename)) return { code, map: null, changed: false, functions: [], skipped: [] };
  const {
    table,
    map,
    sourceUrls: _urls,
    ...result
  } = instrumentSource(code, {
    filename,
    selection,
    runtime: linkTo(options.runtime ?? undefined),
    sourceType: options.sourceType ?? undefined,
    inputSourceMap: options.inputSourceMap,
    sourceMap: options.sourceMap ?? true,
  });
  return {
    ...result,
    map: map && { ...map, sources: map.sources.map((source) => relativePath(path.dirname(filename), source)) },
    functions: table.functions.map(([file, name, line]) => ({ file: table.files[file], name, line })),
  };
}
