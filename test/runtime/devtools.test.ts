import { expect, test } from "vitest";
import { readTraceEvents } from "../support/check-trace.ts";
import { outline, record } from "../support/record.ts";

/** The trees that DevTools' own importer builds, as indented names. Bad nesting doesn't throw there: slices vanish. */
async function importedOutline(events: any[]) {
  (globalThis as any).DOMRect ??= class {};
  const { TraceModel } = await import("@paulirish/trace_engine");
  const model = TraceModel.Model.createWithAllHandlers();
  await model.parse(events);
  const lines = (node: any, depth: number): string[] => [
    " ".repeat(depth) + node.entry.name,
    ...node.children.flatMap((child: any) => lines(child, depth + 1)),
  ];
  const threads = [...model.parsedTrace(0)!.data.Renderer.processes.values()].flatMap((one) => [
    ...one.threads.values(),
  ]);
  const main = threads.find((thread) => thread.name === "main")!;
  return [...main.tree!.roots].flatMap((root) => lines(root, 0));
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
