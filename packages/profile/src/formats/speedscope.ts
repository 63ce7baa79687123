// speedscope's own format, with a profile for each thread. Its events walk the call tree, so they aren't in time order.
import { callCountPaths, type PathTable, timePaths } from "../model/path-table.ts";
import type { Profile } from "../model/profile.ts";
import { threadLabel } from "../model/thread-filter.ts";
import { markLabelled } from "./labelled-names.ts";
import { markSampled } from "./sampled-names.ts";

function* eventedProfile(name: string, unit: "microseconds" | "none", paths: PathTable): Generator<string> {
  yield `{"type":"evented","name":${JSON.stringify(name)},"unit":"${unit}","startValue":0,"events":[`;
  let reached = 0;
  let at = 0;
  for (let node = 1; node < paths.length; node++) {
    yield `${node > 1 ? "," : ""}\n{"type":"O","frame":${paths.frame[node]},"at":${at}}`;
    reached += paths.exclusive[node];
    at = Math.round(reached * 1000) / 1000;
    for (let open = node; open > 0 && paths.end[open] === node + 1; open = paths.parent[open]) {
      yield `,\n{"type":"C","frame":${paths.frame[open]},"at":${at}}`;
    }
  }
  yield `],"endValue":${at}}`;
}

export function* speedscopeJson(profile: Profile): Generator<string> {
  const [functions, sampled] = [markLabelled(profile), markSampled(profile)];
  // Every table of one profile numbers its frames alike.
  const frames = timePaths({ functions, sampled, threads: [] }).frames.map(({ name, file, line }) => ({
    name,
    file: file ?? undefined,
    line: line ?? undefined,
  }));
  yield '{"$schema":"https://www.speedscope.app/file-format-schema.json","exporter":"tickflame",';
  yield `"name":${JSON.stringify(profile.command.join(" ") || profile.id)},`;
  yield `"shared":${JSON.stringify({ frames })},"profiles":[`;
  if (profile.clock === null) yield* eventedProfile("Calls", "none", callCountPaths(profile));
  else {
    for (const [index, thread] of profile.threads.entries()) {
      if (index > 0) yield ",";
      yield* eventedProfile(threadLabel(thread), "microseconds", timePaths({ functions, sampled, threads: [thread] }));
    }
  }
  yield "]}\n";
}
