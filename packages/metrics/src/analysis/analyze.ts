import path from "node:path";
import { findRoot, readProfile } from "@tickflame/run";
import type { ts } from "../compiler.ts";
import { compareProfile } from "../compare-profile.ts";
import { checkCounters, countSites, sumCounters } from "../counters.ts";
import { namesOf } from "../function-names.ts";
import {
  type FileMetrics,
  type FunctionMetrics,
  type ImportLoss,
  type Metrics,
  type MetricsOptions,
  type SendSite,
  TOP_LEVEL,
} from "../model.ts";
import { type ImportProblem, loadProject, type Project } from "../project/load.ts";
import { isInside, toSlashes } from "../project/paths.ts";
import { findReachable } from "../reach/reachable.ts";
import { unimportedFiles } from "../reach/unimported.ts";
import { type Blame, importBlamer } from "../sends/blame.ts";
import { Classifier } from "../sends/classify.ts";
import { conversionScanner } from "../sends/conversions.ts";
import { countSends } from "../sends/count.ts";
import { type Send, sendAt, textOf } from "../sends/find.ts";
import { Hierarchy } from "../sends/hierarchy.ts";
import { Members } from "../sends/members.ts";
import { Values } from "../sends/values.ts";
import { enclosingFunction, isFunction, walk } from "../syntax.ts";

type Warn = (text: string) => void;

/** The facts that need the whole program: who implements what, and what is stored where. */
function surveyProgram({ checker, code }: Project): { hierarchy: Hierarchy; values: Values } {
  const hierarchy = new Hierarchy(checker);
  const values = new Values(checker);
  const scanConversions = conversionScanner(checker, hierarchy);
  for (const file of code) {
    walk(file, (node) => {
      hierarchy.scan(node);
      values.scan(node);
      scanConversions(node);
    });
  }
  return { hierarchy, values };
}

function measureFunctions(
  file: ts.SourceFile,
  classify: (send: Send) => SendSite["metric"],
  reached: ReadonlySet<ts.Node>,
  warn: Warn,
): FunctionMetrics[] {
  const sitesOf = new Map<ts.Node, SendSite[]>([[file, []]]);
  walk(file, (node) => {
    if (isFunction(node)) sitesOf.set(node, []);
    const send = sendAt(node);
    if (!send) return;
    const begin = node.getStart(file);
    const { line, character: column } = file.getLineAndCharacterOfPosition(begin);
    const site = { metric: classify(send), line: line + 1, column, begin, end: node.end, text: textOf(send) };
    sitesOf.get(enclosingFunction(node) ?? file)!.push(site);
  });
  const names = namesOf(file, [...sitesOf.keys()].slice(1), warn);
  if (sitesOf.get(file)!.length === 0) sitesOf.delete(file);
  return [...sitesOf].map(([node, sites]) => {
    const reachable = reached.has(node);
    const counters = countSites(sites);
    counters.functions = node === file ? 0 : 1;
    counters["reachable functions"] = reachable ? counters.functions : 0;
    sites.sort((a, b) => a.begin - b.begin || a.end - b.end);
    return {
      ...(names.get(node) ?? { name: TOP_LEVEL, line: 1, column: 0, instrumentable: false }),
      reachable,
      counters,
      sites,
    };
  });
}

function importLoss(blames: Blame[], problem: ImportProblem): ImportLoss {
  const counts = new Map<string, number>();
  const own = blames.filter((blame) => blame.problem === problem);
  for (const { specifier } of own) counts.set(specifier, (counts.get(specifier) ?? 0) + 1);
  const imports = [...counts].map(([specifier, sends]) => ({ specifier, sends }));
  return { sends: own.length, imports: imports.sort((a, b) => b.sends - a.sends) };
}

/** The entry points that were given or declared, unless they lead to none of the project's files. */
function reachFromEntries(
  project: Project,
  hierarchy: Hierarchy,
  wereGiven: boolean,
  warn: Warn,
): { entries: ts.SourceFile[]; reached: ReadonlySet<ts.Node> } {
  const reached = findReachable(project, hierarchy, project.entries);
  if (wereGiven || project.counted.some((file) => reached.has(file))) return { entries: project.entries, reached };
  warn(
    "package.json names no entry point in the source, so each file that nothing imports counts as one. --entry names them.",
  );
  const entries = unimportedFiles(project);
  return { entries, reached: findReachable(project, hierarchy, entries) };
}

export function analyze(projectPath: string, options: MetricsOptions): Metrics {
  const warnings = new Set<string>();
  const warn: Warn = (text) => void warnings.add(text);
  // First, so that a wrong path fails before the slow part.
  const profile = options.profile === undefined ? undefined : readProfile(options.profile);
  const entry = [options.entry ?? []].flat();
  const project = loadProject(projectPath, entry, warn);
  const recordedRoot =
    profile?.root && isInside(project.counted[0].fileName, toSlashes(profile.root)) ? profile.root : undefined;
  const root = findRoot(options.root ? path.resolve(options.root) : recordedRoot, project.folder);
  const nameOf = ({ fileName }: ts.SourceFile): string => toSlashes(path.relative(root, fileName));

  const { hierarchy, values } = surveyProgram(project);
  const members = new Members(project.checker, hierarchy, values);
  const classifier = new Classifier(project, members, values);
  const blame = importBlamer(project, members);
  const blames: Blame[] = [];
  const classify = (send: Send): SendSite["metric"] => {
    const { metric, untyped } = classifier.classify(send);
    const found = untyped && blame(untyped);
    if (found) blames.push(found);
    return metric;
  };
  const { entries, reached } = reachFromEntries(project, hierarchy, entry.length > 0, warn);

  const files = project.counted.map((file): FileMetrics => {
    const functions = measureFunctions(file, classify, reached, warn);
    const { name } = project.packageOf(path.posix.dirname(file.fileName));
    return { file: nameOf(file), package: name, counters: sumCounters(functions), functions };
  });
  files.sort((a, b) => (a.file < b.file ? -1 : 1));
  const packages = [...new Set(files.map((file) => file.package))]
    .sort()
    .map((name) => ({ name, counters: sumCounters(files.filter((file) => file.package === name)) }));
  const comparison = profile && compareProfile(files, profile, warn);
  const metrics: Metrics = {
    format: 1,
    counters: sumCounters(files),
    packages,
    files,
    entries: entries.map(nameOf).sort(),
    unresolved: importLoss(blames, "unresolved"),
    untyped: importLoss(blames, "untyped"),
    warnings: [...warnings],
    ...(comparison && { profile: comparison }),
  };
  checkCounters(metrics, new Map(project.counted.map((file) => [nameOf(file), countSends(file)])));
  return metrics;
}
