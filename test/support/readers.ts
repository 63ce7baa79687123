import fs from "node:fs";
import { gunzipSync } from "node:zlib";
import { Profile as Pprof } from "pprof-format";

/** Adds up the trees that DevTools built. Their times are in milliseconds. */
export function treeWeights(roots: Iterable<any>, read: (node: any) => { name: string; self: number; total: number }) {
  const weights = new Map<string, { self: number; total: number }>();
  function visit(node: any, above: string[]) {
    const { name, self, total } = read(node);
    const sum = weights.get(name) ?? { self: 0, total: 0 };
    weights.set(name, { self: sum.self + self, total: sum.total + (above.includes(name) ? 0 : total) });
    for (const child of node.children) visit(child, [...above, name]);
  }
  for (const root of roots) visit(root, []);
  return weights;
}

export function readPprof(file: string) {
  const {
    sample,
    sampleType,
    location,
    function: listed,
    stringTable,
  } = Pprof.decode(gunzipSync(fs.readFileSync(file)));
  const string = (index: number | bigint) => stringTable.strings[Number(index)];
  const names = new Map(listed.map(({ id, name }) => [id, string(name)]));
  const lines = new Map(location.map(({ id, line }) => [id, line.map(({ functionId }) => names.get(functionId)!)]));
  const types = sampleType.map(({ type, unit }) => `${string(type)}/${string(unit)}`);
  const samples = sample.map(({ locationId, value, label }) => ({
    stack: locationId.flatMap((id) => lines.get(id)!),
    locations: locationId.length,
    value,
    labels: Object.fromEntries(label.map(({ key, str }) => [string(key), string(str)])),
  }));
  const sum = (type: string, holds: (stack: string[]) => boolean) =>
    samples.reduce((total, { stack, value }) => total + (holds(stack) ? Number(value[types.indexOf(type)]) : 0), 0);
  return { types, sum, samples };
}

export async function devTools() {
  Object.assign(globalThis, { DOMRect: class {} });
  return import("@paulirish/trace_engine");
}
