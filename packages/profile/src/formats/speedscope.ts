// speedscope's own format, with a profile for each thread. Its events walk the call tree, so they aren't in time order.
import { callCountPaths, type PathTable, timePaths } from "../model/path-table.ts";
import type { Profile } from "../model/profile.ts";
import { threadLabel } from "../model/thread-filter.ts";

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
  const counts = callCountPaths(profile);
  // Every table of one profile numbers its frames alike.
  const frames = counts.frames.map(({ name, file, line }) => (file === null ? { name } : { name, file, line }));
  yield '{"$schema":"https://www.speedscope.app/file-format-schema.json","exporter":"tickflame",';
  yield `"name":${JSON.stringify(profile.command.join(" ") || profile.id)},`;
  yield `"shared":${JSON.stringify({ frames })},"profiles":[`;
  if (profile.clock === null) yield* eventedProfile("Calls", "none", counts);
  else {
    for (const [index, thread] of profile.threads.entries()) {
      if (index > 0) yield ",";
      yield* eventedProfile(
        threadLabel(thread),
        "microseconds",
        timePaths({ functions: profile.functions, threads: [thread] }),
      );
    }
  }
  yield "]}\n";
}
