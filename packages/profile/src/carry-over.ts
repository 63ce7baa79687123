// Keeps a survey's hot functions in the result of a narrowed pass that couldn't afford to time them.
import type { CarriedFunction, FirstPass } from "./model/first-pass.ts";
import { formatFunctionKey } from "./model/function-key.ts";
import type { Profile } from "./model/profile.ts";
import type { DependencyCandidate } from "./sampled-candidates.ts";

/** Of the survey's functions with probes, and as many again of its code without. */
const HOTTEST = 20;
/** Less is a sample or two. */
const LEAST_SELF_MS = 2;

const bySelf = (a: CarriedFunction, b: CarriedFunction): number => b.selfMs - a.selfMs;

/**
 * @param dependencies The survey's, which tell what a narrowed pass calls its sampled functions.
 * @param narrowed The passes since the survey. The result is for the last.
 */
export function carryOver(survey: Profile, dependencies: DependencyCandidate[], narrowed: Profile[]): FirstPass {
  const countedLater = new Map(narrowed.flatMap(({ functions }) => functions.map((fn) => [formatFunctionKey(fn), fn])));
  const timed = new Set(
    narrowed
      .at(-1)
      ?.functions.filter(({ totalMs }) => totalMs !== null)
      .map(formatFunctionKey),
  );
  const listed = new Map(dependencies.map(({ fn, listed }) => [fn, listed]));
  const counted = survey.functions.flatMap(
    ({ file, name, label, line, calls, selfMs, totalMs, longestRunMs, fromSamples }) =>
      selfMs === null || totalMs === null
        ? []
        : [{ file, name, label, line, calls, selfMs, totalMs, longestRunMs, fromSamples }],
  );
  // No pass could give probes to Node's own code, and the breakdown has its time.
  const sampled = (survey.sampled ?? [])
    .filter(({ origin }) => origin !== "builtin")
    .map((fn) => {
      const { selfMs, totalMs, longestRunMs } = fn;
      const { file, name } = listed.get(fn) ?? fn;
      const key = listed.has(fn) ? formatFunctionKey({ file, name }) : "";
      const later = countedLater.get(key);
      const line = later?.line ?? (file === fn.file ? fn.line : null);
      const row = {
        file,
        name,
        label: later?.label ?? null,
        line,
        calls: later?.calls ?? null,
        selfMs,
        totalMs,
        longestRunMs,
        fromSamples: true,
      };
      return { row, isTimed: timed.has(key), isCandidate: listed.has(fn) };
    })
    .sort((a, b) => bySelf(a.row, b.row));
  const functions = [
    ...counted
      .sort(bySelf)
      .slice(0, HOTTEST)
      .filter((fn) => fn.selfMs >= LEAST_SELF_MS && !timed.has(formatFunctionKey(fn))),
    ...sampled
      .filter(
        ({ row, isTimed, isCandidate }, rank) =>
          !isTimed && (isCandidate || (rank < HOTTEST && row.selfMs >= LEAST_SELF_MS)),
      )
      .map(({ row }) => row),
  ];
  return { id: survey.id, breakdown: survey.breakdown, functions: functions.sort(bySelf) };
}
