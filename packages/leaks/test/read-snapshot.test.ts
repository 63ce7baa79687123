import fs from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { makeProject } from "../../../test/support/project.ts";
import { readSnapshot } from "../src/heap/read-snapshot.ts";

const project = makeProject();
const file = project.path("heap.heapsnapshot");
beforeAll(async () => {
  await project.node([
    "-e",
    String.raw`globalThis.odd = ['"]\\', "é\n\u2028"]; v8.writeHeapSnapshot("heap.heapsnapshot")`,
  ]);
});

test("reads what JSON.parse reads, wherever the chunks end", () => {
  const { snapshot, nodes, edges, strings, locations } = JSON.parse(fs.readFileSync(file, "utf8"));
  const column = (values: number[], fields: string[], name: string) =>
    values.filter((_, index) => index % fields.length === fields.indexOf(name));
  const { node_fields: nodeFields, edge_fields: edgeFields, location_fields: locationFields } = snapshot.meta;
  const graph = readSnapshot(file, 61);
  expect(graph.nodeId.join()).toBe(column(nodes, nodeFields, "id").join());
  expect(graph.nodeBytes.join()).toBe(column(nodes, nodeFields, "self_size").join());
  expect(graph.edgeTarget.map((node) => node * nodeFields.length).join()).toBe(
    column(edges, edgeFields, "to_node").join(),
  );
  const lines = column(locations, locationFields, "object_index").map((at) => graph.line[at / nodeFields.length]);
  expect(lines).toEqual(column(locations, locationFields, "line"));
  expect(strings).toContain('"]\\');
  expect(Array.from({ length: graph.strings.length }, (_, index) => graph.strings.at(index))).toEqual(strings);
});

test.each([0, 0.1, 0.6, 0.999])("refuses a snapshot that was cut at %f of its length", (share) => {
  const bytes = fs.readFileSync(file);
  project.write({ cut: bytes.subarray(0, bytes.length * share) });
  expect(() => readSnapshot(project.path("cut"))).toThrow(/is incomplete/);
});
