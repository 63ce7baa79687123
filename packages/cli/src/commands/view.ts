import path from "node:path";
import { collectMetrics, isPolymorphic } from "@tickflame/metrics";
import { countOf, formatBytes, printable } from "@tickflame/profile";
import {
  type CallSite,
  compareRuns,
  defaultPageFile,
  openInBrowser,
  readSources,
  renderPage,
  type Sources,
  writePage,
} from "@tickflame/viewer";
import { type Command, Option } from "commander";
import { runArgument } from "../answers/flags.ts";
import { openRun } from "../answers/open-run.ts";
import { note, print, printJson } from "../text/print.ts";

interface ViewFlags {
  out?: string;
  root?: string;
  metrics?: string | true;
  source: boolean;
  open: boolean;
  json?: boolean;
}

function noteSources({ root, found, absent: allAbsent }: Sources): void {
  // Data and addons are loaded as modules too, and nobody expects their source.
  const absent = allAbsent.filter(({ file }) => !/\.(json|node)$/.test(file));
  const some = ([first, ...rest]: { file: string }[]): string =>
    rest.length > 0 ? `${first.file} and ${countOf(rest.length, "other file")}` : first.file;
  if (found.length > 0) {
    note(`The page holds the source of ${countOf(found.length, "file")} from ${root}. --no-source leaves it out.`);
  }
  const changed = found.filter(({ change }) => change);
  if (changed.length > 0) note(`The source of ${some(changed)} may have changed since the run.`);
  for (const reason of new Set(absent.map((file) => file.absent))) {
    note(`No source for ${some(absent.filter((file) => file.absent === reason))}: ${reason}.`);
  }
  if (found.length === 0 && absent.length > 0) note(`The root was taken to be ${root}. --root DIR names another.`);
}

async function findSites(project: string, root: string): Promise<CallSite[]> {
  const { files, warnings } = await collectMetrics(project, { root });
  warnings.forEach(note);
  return files.flatMap(({ file, functions }) =>
    functions
      .flatMap(({ sites }) => sites)
      .map(({ line, column, begin, end, metric }) => ({
        file,
        line,
        column,
        length: end - begin,
        metric,
        polymorphic: isPolymorphic(metric),
      })),
  );
}

async function view(run: string | undefined, after: string | undefined, flags: ViewFlags): Promise<void> {
  const first = openRun(run);
  const profile = after === undefined ? first : openRun(after);
  const compared = after === undefined ? undefined : compareRuns(first, profile);
  for (const warning of compared?.comparison.warnings ?? []) note(`Warning: ${warning}`);
  const sources = flags.source ? readSources(profile, flags.root) : undefined;
  if (sources) noteSources(sources);
  const project = flags.metrics === true ? sources?.root : flags.metrics;
  const sites = sources && project ? await findSites(project, sources.root) : [];
  // The built command and the page's assets are side by side in dist/.
  const html = renderPage(profile, { assetsFolder: path.join(__dirname, "viewer"), sources, sites, compared });
  const file = writePage(flags.out ?? defaultPageFile(profile, note), html);
  const bytes = Buffer.byteLength(html);
  const opened = flags.open && (await openInBrowser(file));
  note(`Wrote ${formatBytes(bytes)}. ${opened ? "Opening it in a browser." : "Open the file in any browser."}`);
  if (flags.json) printJson({ format: 1, file, bytes });
  else print(printable(file));
}

export function define(command: Command): void {
  command
    .description("write a run, or a comparison of two, as one HTML page with a timeline, flame graphs and the source")
    .addArgument(runArgument())
    .argument("[after]", "a later run: the page is then that run's, and shows what grew and shrank since the first")
    .option("--out <file>", "where to write the page (default: view.html in the output folder)")
    .option("--root <dir>", "where the project's source is, if not where it was recorded")
    .option("--no-source", "leave the source out of the page")
    .addOption(
      new Option("--metrics [project]", "mark call sites in the source, as `metrics` classifies them").conflicts(
        "source",
      ),
    )
    .option("--no-open", "don't open the page in a browser")
    .option("--json", "print the page's path and size as JSON")
    .action(view);
}
