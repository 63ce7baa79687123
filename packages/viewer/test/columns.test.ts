import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeColumns, encodeColumns } from "../src/columns.ts";

// Up to 25 days, in whole nanoseconds.
const timeUs = fc.integer({ min: 0, max: 2.16e15 }).map((ns) => ns / 1000);
const id = fc.integer({ min: -1, max: 2 ** 31 - 1 });
const rows = fc.array(fc.record({ a: timeUs, b: timeUs, id, depth: fc.nat(65535), big: fc.maxSafeNat() }));

test("every column comes back as it went in", () => {
  const property = fc.property(fc.array(rows, { maxLength: 3 }), (threads) => {
    const columns = threads.map((list) => {
      const { length } = list;
      const [a, b, big] = (["a", "b", "big"] as const).map((key) => Float64Array.from(list, (row) => row[key]));
      const functionId = Int32Array.from(list, (row) => row.id);
      const [depth, flags] = [Uint16Array.from(list, (row) => row.depth), Uint8Array.from(list, (row) => row.depth)];
      const callers = functionId.toReversed();
      return {
        paths: { length, parent: callers, functionId, selfUs: a, cutUs: b },
        asyncPaths:
          length % 2 ? { length, parent: functionId, functionId: callers, selfUs: b, cutUs: a, calls: big } : undefined,
        slices: { length, functionId, startUs: a, endUs: b, depth, flags },
        spans: {
          length,
          functionId,
          startUs: b,
          endUs: a,
          runningUs: b,
          id: big,
          parentFunctionId: callers,
          parentId: big.toReversed(),
          flags,
        },
      };
    });
    expect(decodeColumns(encodeColumns(columns))).toEqual(columns);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});
