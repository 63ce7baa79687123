// Decides everything about a file: ids, names, edits and skips. An emitter only writes the plan down.
import { createHash } from "node:crypto";
import type { File, Function as FunctionNode, Node } from "@babel/types";
import {
  clockFor,
  type FunctionEntry,
  type FunctionKind,
  isOnSampleClock,
  KEY_START,
  type NamesTable,
  PREFIX_DIGITS,
  prefixOfKey,
  projectNameOf,
  type RecordingSettings,
} from "@tickflame/profile";
import type { InputMap } from "../parse/input-map.ts";
import { isInModulePackage, type SourceType, typeByExtension } from "../parse/module-kind.ts";
import { relativePath } from "../selection/file-filter.ts";
import type { RuntimeLink, Selection } from "../selection/options.ts";
import { findBriefFunctions } from "./brief.ts";
import { boundNames, planDeclarations } from "./declarations.ts";
import { type Edit, type Shape, type Site, siteNodes } from "./edit.ts";
import { labelOf } from "./labels.ts";
import { standsForAwait } from "./lowered-async.ts";
import { mappedOrigins } from "./mapped-origins.ts";
import { calleeText, TOP_LEVEL } from "./names.ts";
import { isAsync, type Origin, type Origins, ownOrigins } from "./origins.ts";
import { childPlace, type Place } from "./place.ts";
import { planReturns } from "./returns.ts";
import { declaresStateField } from "./runes.ts";
import { rememberOrigins } from "./rewritten-origins.ts";
import { type FoundFunction, type Scan, scanFile } from "./scan.ts";
import type { SkipReason } from "./skips.ts";
import { unmappedOrigins } from "./unmapped-origins.ts";
import { returnsReservedKey } from "./vue-options.ts";

export interface PlanOptions {
  /** Absolute. */
  filename: string;
  selection: Selection;
  runtime: RuntimeLink;
  sourceType?: SourceType | undefined;
  inputMap?: InputMap | undefined;
  /** The file's own text, if a loader has made the code of it. */
  written?: string | undefined;
  /** The folder that `instrument` writes to. Absolute. */
  outFolder?: string | undefined;
  /** The code is a component's scripts, whose compiler has its own use for an `await` outside any function. */
  isEmbedded?: boolean;
  /** From `noteOrigins`, if the tree has been rewritten since. */
  originsIn?: ((program: Node) => Origins) | undefined;
}

/** A function that was selected, and can't be instrumented. */
export interface SkippedFunction {
  file: string;
  name: string;
  line: number;
  reason: SkipReason;
}

/** How the file reaches `register1`. `require` and `module` may be the file's own names. */
export type Link =
  | { by: "global" }
  | { by: "sandbox" }
  | { by: "import" | "require" | "module.require" | "createRequire"; specifier: string };

export interface Plan {
  /** False if the file is to be left as it is. */
  changed: boolean;
  table: NamesTable;
  tableJson: string;
  /** Identifies the table to the runtime, and marks the file as instrumented. */
  key: string;
  /** Starts every name that the edits add. */
  prefix: string;
  settings: RecordingSettings;
  link: Link;
  /** In an import cycle, a function can run before the file's first statement. */
  mayRunEarly: boolean;
  /** Whether there are edits for awaits outside any function. */
  waitsAtTop: boolean;
  /** By function id. */
  nodes: FunctionNode[];
  edits: Edit[];
  skipped: SkippedFunction[];
}

/** V8 spends long compiling a program this large, and longer for every `try`. Its brief functions get none. */
const LARGE_FILE_FUNCTIONS = 2000;

/** An allocation's stack has to be whole. */
function sparesBriefFunctions(settings: RecordingSettings): boolean {
  return settings.mode === "survey" && clockFor(settings).times === "most" && !settings.allocations;
}

const KEY_LITERAL = new RegExp(`["'\`]${KEY_START}[0-9a-f]{16}\\\\?["'\`]`);

/** The key is a string, so it is still there after bundling and minifying, if only inside webpack's `eval`. */
export function isInstrumented(code: string): boolean {
  return KEY_LITERAL.test(code);
}

function planLink(scan: Scan, code: string, { filename, runtime, sourceType }: PlanOptions): Link {
  if (runtime.kind !== "module") return { by: runtime.kind };
  const byExtension = typeByExtension(filename);
  const type = sourceType ?? byExtension;
  const looksLikeModule =
    scan.hasModuleSyntax || (scan.hasModuleTypes && !/\brequire\(|\bmodule\.exports\b/.test(code));
  const isModule =
    type === "module" || (looksLikeModule ? byExtension !== "commonjs" : !type && isInModulePackage(filename));
  if (isModule) return { by: "import", specifier: runtime.importSpecifier };
  const taken = boundNames(scan.topLevelBindings);
  const by = !taken.includes("require") ? "require" : taken.includes("module") ? "createRequire" : "module.require";
  return { by, specifier: runtime.requireSpecifier };
}

const FRAMES: Record<FunctionKind, Shape> = {
  sync: "framed",
  generator: "framed",
  async: "framedAsync",
  "async generator": "framedAsyncGenerator",
};

function planBody(place: Place<FunctionNode>, shape: Shape, id: number): Edit {
  const { body } = place.node;
  return { target: body.type === "BlockStatement" ? "contents" : "result", place: childPlace(place, body), shape, id };
}

function planYieldCounts({ suspensions = [], suspendsInWith }: FoundFunction, id: number): Edit[] {
  if (suspendsInWith) return [];
  return suspensions.flatMap((edit): Edit[] =>
    "shape" in edit && edit.shape === "suspend"
      ? [{ target: edit.target, place: edit.place, shape: "countYield", id }]
      : [],
  );
}

class Planner {
  readonly table: NamesTable = { files: [], functions: [], sites: [] };
  readonly nodes: FunctionNode[] = [];
  readonly edits: Edit[] = [];
  readonly skipped: SkippedFunction[] = [];
  readonly #fileIds = new Map<string, number>();
  readonly #functionIds = new Map<FoundFunction | undefined, number>();
  readonly #origins: Origins;
  readonly #selection: Selection;

  constructor(origins: Origins, selection: Selection) {
    this.#origins = origins;
    this.#selection = selection;
  }

  #fileId(file: string): number {
    if (!this.#fileIds.has(file)) this.#fileIds.set(file, this.table.files.push(file) - 1);
    return this.#fileIds.get(file)!;
  }

  #addSite({ kind, node }: Site, owner: number): number {
    const { file, line, column } = this.#origins.ofNode(node);
    return this.table.sites.push([this.#fileId(file), owner, line, column, kind]) - 1;
  }

  /** The name under which a function is selected, if it is. */
  #listedAs({ file, name, formerFile = file, formerName = name }: Origin): [file: string, name: string] | undefined {
    const names: [string, string][] = [
      [file, name],
      [formerFile, name],
      [formerFile, formerName],
    ];
    return names.find((each) => this.#selection.includesFunction(...each));
  }

  /** `loweredFrom` is the kind of async function that a generator was made of. */
  #addWaits(edits: Edit[], owner: number, ownerKind?: FunctionKind, loweredFrom?: FunctionKind): void {
    const siteIds = new Map<Site, number>();
    for (const edit of edits) {
      if ("site" in edit && edit.site) {
        const { node } = edit.site;
        const kind = loweredFrom && standsForAwait(node, loweredFrom) ? "await" : edit.site.kind;
        if (!siteIds.has(edit.site)) siteIds.set(edit.site, this.#addSite({ kind, node }, owner));
        edit.id = siteIds.get(edit.site);
        if (kind === "yield" && ownerKind === "async generator") edit.shape = "suspendAtYield";
      }
      this.edits.push(edit);
    }
  }

  /** `shape` is what the function gets if it is synchronous. A body that `isRead` by a compiler gets only a counter. */
  addFunction(found: FoundFunction, shape: Shape, isRead: boolean): void {
    const origin = this.#origins.ofFunction(found);
    const listedAs = origin && this.#listedAs(origin);
    if (!origin || !listedAs) return;
    const { file, name, line, column, endLine, loweredFrom = found.loweredFrom } = origin;
    const kind = (origin.kind === "generator" && loweredFrom) || origin.kind;
    const { settings } = this.#selection;
    const onlyCounts =
      isRead || settings.mode === "count" || (isOnSampleClock(settings) && (!isAsync(kind) || found.suspendsInWith));
    const reason = origin.skip ?? (found.suspendsInWith && !onlyCounts ? "with statement" : undefined);
    if (reason) {
      this.skipped.push({ file, name, line, reason });
      return;
    }
    const { place, suspensions, declarations } = found;
    const entry: FunctionEntry = [this.#fileId(file), name, line, column, endLine, kind];
    if (shape === "counted" || (onlyCounts && settings.mode !== "count")) entry[6] = 1;
    this.nodes.push(place.node);
    const id = this.table.functions.push(entry) - 1;
    if (listedAs[0] !== file || listedAs[1] !== name) (this.table.listedAs ??= {})[id] = listedAs;
    const label = labelOf(place, loweredFrom !== undefined);
    if (label !== undefined) (this.table.labels ??= {})[id] = label;
    if (loweredFrom && !suspensions) (this.table.hiddenAwaits ??= []).push(id);
    this.#functionIds.set(found, id);
    this.edits.push(planBody(place, onlyCounts ? "counted" : suspensions ? FRAMES[kind] : shape, id));
    // A generator's yields are most of what timing it would cost the next pass.
    const countsYields = isOnSampleClock(settings) && kind === "generator" && !isRead;
    for (const edit of countsYields ? planYieldCounts(found, id) : []) this.edits.push(edit);
    const seesReturns = suspensions ? kind === "async" && !onlyCounts : settings.requests && !isRead;
    if (seesReturns) this.#addWaits(planReturns(found, id), id);
    if (onlyCounts || shape === "counted") return;

    // The makers come last so that they are innermost: in the same block as the declarations, whatever else wraps it.
    this.#addWaits(suspensions ?? [], id, kind, loweredFrom);
    for (const edit of declarations ? planDeclarations(place, declarations) : []) this.edits.push(edit);
  }

  /** Returns whether there are any, and they are selected. */
  addTopLevelWaits({ topLevelWaits }: Scan): boolean {
    const isSelected = (node: Node): boolean =>
      this.#selection.includesFunction(this.#origins.ofNode(node).file, TOP_LEVEL);
    if (this.#selection.settings.mode === "count" || !siteNodes(topLevelWaits).some(isSelected)) return false;
    this.#addWaits(topLevelWaits, -1);
    return true;
  }

  addAllocations({ allocations, constructors }: Scan): void {
    const constructed = new Set<string | undefined>();
    for (const { place, owner, isTopLevel } of allocations) {
      const id = this.#addSite({ kind: "new", node: place.node }, this.#functionIds.get(owner) ?? -1);
      this.edits.push({ target: "expression", place, shape: isTopLevel ? "allocate" : "allocateGuarded", id });
      constructed.add(calleeText(place.node.callee).split(".").at(-1));
    }
    this.table.classes = [];
    for (const { name, node } of constructors) {
      if (!node.type.startsWith("Class") && !/^\p{Lu}/u.test(name) && !constructed.has(name)) continue;
      const { file, line } = this.#origins.ofNode(("id" in node && node.id) || node);
      this.table.classes.push([this.#fileId(file), name, line]);
    }
  }
}

const digestOf = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 12);

/** An edit of the markup moves a component's functions. Hot reload would lose its state if their text changed too. */
function keepingPrefix(hash: string, { files, functions }: NamesTable): string {
  return digestOf(JSON.stringify([files, functions.map(([, name]) => name)])).slice(0, PREFIX_DIGITS) + hash;
}

/** What a reader needs to tell the table's files from others of the same names. */
function provenanceOf({ files }: NamesTable, code: string, options: PlanOptions): Partial<NamesTable> {
  const { filename, inputMap, outFolder, runtime } = options;
  const { root } = options.selection;
  const script = relativePath(root, filename);
  const versions: NamesTable["versions"] = {};
  if (outFolder) {
    const version: [string, string] = [digestOf(code), relativePath(root, outFolder)];
    for (const id of files.keys()) versions[id] = version;
  }
  for (const { file, content } of inputMap?.sources ?? []) {
    const id = file && !file.isOnDisk && file.path !== filename ? files.indexOf(relativePath(root, file.path)) : -1;
    if (id >= 0) versions[id] = [digestOf(content ?? script), script];
  }
  return {
    // Code that is instrumented as it loads has the root of the run. A bundle may be published, so it gets no path.
    ...(runtime.kind === "module" && { project: projectNameOf(root) }),
    ...(outFolder && { root }),
    ...(Object.keys(versions).length > 0 && { versions }),
  };
}

function originsOf(scan: Scan, selection: Selection, { filename, inputMap, written }: PlanOptions): Origins {
  const file = relativePath(selection.root, filename);
  if (inputMap) return mappedOrigins(inputMap, file, scan.functions, selection);
  return written === undefined ? ownOrigins(file) : unmappedOrigins(scan, written, filename, file);
}

/** Names a tree's functions before something else rewrites it. */
export function noteOrigins(ast: File, code: string, options: PlanOptions): PlanOptions["originsIn"] {
  const selection = options.selection.forFile(options.filename);
  const scan = scanFile(ast, code, selection.settings.allocations !== undefined);
  return rememberOrigins(scan.functions, originsOf(scan, selection, options));
}

export function planFile(ast: File, code: string, options: PlanOptions): Plan {
  const selection = options.selection.forFile(options.filename);
  const { settings } = selection;
  const scan = scanFile(ast, code, settings.allocations !== undefined);
  const origins = options.originsIn?.(ast.program) ?? originsOf(scan, selection, options);
  const planner = new Planner(origins, selection);
  const brief = sparesBriefFunctions(settings) ? findBriefFunctions(scan.functions) : undefined;
  const briefShape = scan.functions.length > LARGE_FILE_FUNCTIONS ? "counted" : "brief";
  for (const found of scan.functions) {
    const isRead = declaresStateField(found.place.node) || (!!options.isEmbedded && returnsReservedKey(found.place));
    planner.addFunction(found, brief?.has(found) ? briefShape : "timed", isRead);
  }
  const waitsAtTop = !options.isEmbedded && planner.addTopLevelWaits(scan);
  if (settings.allocations) planner.addAllocations(scan);

  const { table, nodes, edits, skipped } = planner;
  Object.assign(table, provenanceOf(table, code, options));
  const tableJson = JSON.stringify(table);
  const hash = createHash("sha256").update(tableJson).update(JSON.stringify(settings)).digest("hex");
  // A file that starts processes or threads registers even with nothing to record, so that they join its run.
  const changed = table.files.length > 0 || (scan.startsChildren && !scan.isIgnored);
  const link: Link = changed ? planLink(scan, code, options) : { by: "global" };
  const key = KEY_START + (options.isEmbedded ? keepingPrefix(hash, table) : hash).slice(0, 16);
  const prefix = prefixOfKey(key);
  const mayRunEarly = options.isEmbedded || scan.hasModuleSyntax || scan.hasModuleTypes || link.by === "import";
  return { changed, table, tableJson, key, prefix, settings, link, mayRunEarly, waitsAtTop, nodes, edits, skipped };
}
