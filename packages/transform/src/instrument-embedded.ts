// Instruments the scripts inside a file of another language, such as a component, before its compiler sees them.
import path from "node:path";
import type { File } from "@babel/types";
import type { NamesTable } from "@tickflame/profile";
import { emitEmbedded } from "./emit/text.ts";
import { type InstrumentOptions, mapToSelf } from "./instrument-source.ts";
import type { SourceMap } from "./parse/input-map.ts";
import { parseSource } from "./parse/parse-source.ts";
import { planFile } from "./plan/plan.ts";
import { relativePath } from "./selection/file-filter.ts";

export interface EmbeddedScript {
  /** Offsets in the file. */
  start: number;
  end: number;
  /** The extension that the script would have as a file. */
  lang: string;
}

export interface InstrumentedEmbedded {
  /** It declares nothing new, because a component's compiler gives a meaning to every name that a script declares. */
  code: string;
  map: SourceMap;
  table: NamesTable;
  /** A compiled module that holds this text has probes. They do nothing until the next two are added at its end. */
  prefix: string;
  /** It may import the runtime. It is the same wherever the functions are in the file, unlike the footer. */
  header: string;
  footer: string;
}

/** Until it is linked, the code holds no key. */
const HAS_PROBES = /\bcov_[0-9a-z]+_[a-en](?:\(|=="function")/;

/** One program, in which each script has the lines and columns that it has in the file. */
function parseScripts(code: string, scripts: EmbeddedScript[], file: string): File {
  const parsed = scripts.map(({ start, end, lang }) => {
    const placed = code.slice(0, start).replace(/[^\r\n]/g, " ") + code.slice(start, end);
    return parseSource(placed, `script.${lang}`, "module", file, true);
  });
  const body = parsed.flatMap(({ program }) => program.body);
  const comments = parsed.flatMap((each) => each.comments ?? []);
  return { ...parsed[0], comments, program: { ...parsed[0].program, body } };
}

/**
 * Returns undefined if nothing in the scripts is selected, or they have probes already.
 *
 * @throws SourceError if a script doesn't parse or is past a limit.
 */
export function instrumentEmbedded(
  code: string,
  scripts: EmbeddedScript[],
  options: Pick<InstrumentOptions, "filename" | "selection" | "runtime">,
): InstrumentedEmbedded | undefined {
  const filename = path.resolve(options.filename);
  const selection = options.selection.forFile(filename);
  const file = relativePath(selection.root, filename);
  if (scripts.length === 0 || HAS_PROBES.test(code) || !selection.mayHaveFunctions(file)) return undefined;
  const ast = parseScripts(code, scripts, file);
  const plan = planFile(ast, code, { ...options, filename, selection, sourceType: "module", isEmbedded: true });
  if (plan.edits.length === 0) return undefined;
  const { text, ...link } = emitEmbedded(code, plan);
  return { code: text.toString(), map: mapToSelf(text, filename), table: plan.table, prefix: plan.prefix, ...link };
}
