// Turns the sampled functions of dependencies into entries of a candidate list. That takes the parser, so `run` doesn't.
import fs from "node:fs";
import path from "node:path";
import {
  chooseSampledCandidates,
  type DependencyCandidate,
  formatFunctionKey,
  messageOf,
  type Profile,
  type SampledCandidate,
} from "@tickflame/profile";
import type { CodePlace, FunctionHead } from "@tickflame/transform";
import { compilerFile, mapFileStamp, openLoadCache, type Rewritten, stampOf } from "../loader/load-cache.ts";
import type { Request } from "./pass.ts";

const compare = (a: CodePlace, b: CodePlace): number => a.line - b.line || a.column - b.column;

/** Leaves out what the next pass could not instrument: an excluded file, or a function that can't bear probes. */
export async function findDependencyCandidates(
  profile: Profile,
  { options, outDir, onNote }: Pick<Request, "options" | "outDir" | "onNote">,
): Promise<DependencyCandidate[]> {
  const { root } = profile;
  const chosen = chooseSampledCandidates(profile);
  if (root === null || chosen.length === 0) return [];
  const { functionHeads } = await import("@tickflame/transform");
  const { packageFolderOf, resolveSelection } = await import("@tickflame/transform/selection");
  const { include, exclude } = options;
  const { includesFile } = resolveSelection({ root, include, exclude, only: "*node_modules/*|*" });

  const cache = openLoadCache(root, outDir);

  function headsOf(filename: string): FunctionHead[] {
    const source = new TextDecoder().decode(fs.readFileSync(filename));
    const inputs = [stampOf(compilerFile()), root!, mapFileStamp(source, filename), source];
    const make = (): Rewritten => ({ code: JSON.stringify(functionHeads(source, filename, root!)) });
    return JSON.parse(cache.get([filename, "heads"], inputs, make).code!);
  }

  function nameAll(file: string, inFile: SampledCandidate[]): DependencyCandidate[] {
    const filename = path.resolve(root!, file);
    // A bundle's map may name a source that its package doesn't ship.
    if (!includesFile(filename) || !fs.existsSync(filename)) return [];
    const heads = headsOf(filename);
    return inFile.flatMap((candidate) => {
      const place = { line: candidate.fn.line!, column: candidate.fn.column! };
      // The last is the innermost: a parameter's default may be a function too.
      const listed = heads.findLast(({ start, end }) => compare(start, place) <= 0 && compare(place, end) < 0);
      // So much time in so little code means millions of calls, which even a counter would slow.
      if (!listed || (listed.isTiny && candidate.reason !== "total time")) return [];
      // A list can't lead back to a file whose source map names a source outside its package.
      return packageFolderOf(listed.file) === packageFolderOf(file)
        ? [{ ...candidate, listed: { file: listed.file, name: listed.name } }]
        : [];
    });
  }

  const found = [...new Set(chosen.map(({ fn }) => fn.file))].flatMap((file) => {
    try {
      return nameAll(
        file,
        chosen.filter(({ fn }) => fn.file === file),
      );
    } catch (error) {
      onNote(`warning: ${file} is hot, but can't have probes: ${messageOf(error)}`);
      return [];
    }
  });
  // A package's builds for `import` and for `require` may share their originals.
  const seen = new Set<string>();
  return found
    .sort((a, b) => b.fn.totalMs - a.fn.totalMs)
    .filter(({ listed }) => !seen.has(formatFunctionKey(listed)) && seen.add(formatFunctionKey(listed)));
}
