import path from "node:path";
import { expect, test } from "vitest";
import { readTraceEvents } from "../support/check-trace.ts";
import { missingFrom, namesKnownTo, programWith } from "../support/devtools-names.ts";
import { repo } from "../support/project.ts";
import { outline, record } from "../support/record.ts";
import { readWithSpeedscope } from "../support/speedscope.ts";

async function imported(events: any[]) {
  (globalThis as any).DOMRect ??= class {};
  const { TraceModel } = await import("@paulirish/trace_engine");
  const model = TraceModel.Model.createWithAllHandlers();
  await model.parse(events);
  const { Renderer, UserTimings, Meta } = model.parsedTrace(0)!.data;
  return { threads: [...Renderer.processes.values()].flatMap((one) => [...one.threads.values()]), UserTimings, Meta };
}

/** The trees that DevTools' own importer builds, as indented names. Bad nesting doesn't throw there: slices vanish. */
async function importedOutline(events: any[], threadName = "main") {
  const lines = (node: any, depth: number): string[] => [
    " ".repeat(depth) + node.entry.name,
    ...node.children.flatMap((child: any) => lines(child, depth + 1)),
  ];
  const threads = (await imported(events)).threads.filter((thread) => thread.name === threadName);
  return threads.flatMap((thread) => [...thread.tree!.roots]).flatMap((root) => lines(root, 0));
}

test("DevTools reads trace.json into the expected tree", async () => {
  const { project } = await record(`
    function leaf(x) { return x + 1; }
    function Profile() { return leaf(1) + leaf(2); }
    function Layout() { return Profile() + 1; }
    async function request() { leaf(0); await 0; Layout(); }
    function main() { request(); request(); }
    main();`);
  const started = ["main", " request", "  leaf", " request", "  leaf"];
  const resumed = ["request", " Layout", "  Profile", "   leaf", "   leaf"];
  expect(await importedOutline(readTraceEvents(project.path(".tickflame")))).toEqual([
    ...started,
    ...resumed,
    ...resumed,
  ]);
});

test("DevTools loses none of many calls that are shorter than a microsecond", async () => {
  const { project, profile } = await record(
    "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); } fib(21);",
    ["--only", "*|fib"],
  );
  const imported = await importedOutline(readTraceEvents(project.path(".tickflame")));
  expect(imported).toHaveLength(35421);
  expect(imported).toEqual(outline(profile));
});

test("DevTools and speedscope read a trace whatever its functions and marks are named", async () => {
  const names = namesKnownTo(path.join(repo, "node_modules/@paulirish/trace_engine"));
  const { source, functions } = programWith(names);
  expect(functions).toEqual(expect.arrayContaining(["Paint", "thread_name", "requestStart", "Layout"]));
  const { project } = await record(source, ["--clock", "exact"]);
  const { threads, UserTimings, Meta } = await imported(readTraceEvents(project.path(".tickflame")));
  const { entries } = threads.find((thread) => thread.name === "main")!;
  const namesOf = (events: readonly any[], phase: string) =>
    events.flatMap(({ ph, name }) => (ph === phase ? name : []));
  // Of any other trace, the panel hides the events that it doesn't know.
  expect(Meta.traceIsGeneric).toBe(true);
  expect(missingFrom(namesOf(entries, "X"), functions, "function")).toEqual([]);
  expect(missingFrom(namesOf(entries, "I"), names, "mark")).toEqual([]);
  const spans = UserTimings.performanceMeasures.map(({ name }) => name);
  expect(missingFrom(spans, functions, "async")).toEqual([]);
  const { frames, profileNames } = await readWithSpeedscope(project.path(".tickflame/trace.json"));
  expect(missingFrom([...frames.keys()], functions, "function")).toEqual([]);
  expect(profileNames.filter((name) => name.includes("Async"))).toEqual([]);
  expect(project.read(".tickflame/trace.json")).not.toContain("enhancedTraceVersion");
});

test("DevTools has async calls on tracks, each inside no call but the one that started it", async () => {
  const { project } = await record(`
    async function query(turns) { while (turns--) await 0; }
    async function request(turns) { await query(turns); }
    request(20); request(2);`);
  const lanes = await importedOutline(readTraceEvents(project.path(".tickflame")), "Async calls of main");
  expect(lanes).toEqual(["request (async)", " query (async)", "request (async)", " query (async)"]);
});
