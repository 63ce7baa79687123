import { expect, test } from "vitest";
import { Origins } from "../src/sources/origins.ts";
import { SampleEncoder } from "../src/sources/sample-encoder.ts";

const SAMPLES = 500;

/** Half a second of samples, each on a path of 20 frames that was never seen before. */
function profileAt(stretch: number) {
  const frame = (lineNumber: number) => ({
    scriptId: "1",
    url: "a.js",
    functionName: "f",
    lineNumber,
    columnNumber: 0,
  });
  const nodes: any[] = [{ id: 1, callFrame: frame(-1), children: [] }];
  const samples = Array.from({ length: SAMPLES }, (_, sample) => {
    for (let depth = 0, parent = nodes[0]; depth < 20; depth++, parent = nodes.at(-1)) {
      parent.children.push(nodes.length + 1);
      nodes.push({
        id: nodes.length + 1,
        callFrame: frame(depth === 0 ? sample : depth === 1 ? stretch : depth),
        children: [],
      });
    }
    return nodes.length;
  });
  return {
    nodes,
    samples,
    timeDeltas: samples.map(() => 1000),
    startTime: stretch * 500_000,
    endTime: (stretch + 1) * 500_000,
  };
}

test("ever new stacks thin the samples, keep every microsecond, and grow the journal ever more slowly", () => {
  const encoder = new SampleEncoder(new Origins({ nameOf: (url) => url }, "/"), 0);
  const bytes: number[] = [];
  let coveredUs = 0;
  let record;
  for (let stretch = 0; stretch < 400; stretch++) {
    const profile = profileAt(stretch);
    const json = encoder.encode(
      profile,
      { startUs: profile.startTime, stopUs: profile.endTime, shiftUs: 0, pauseEdges: [] },
      { stalls: [] },
    );
    record = JSON.parse(json);
    expect(record.startUs).toBe(coveredUs);
    record.runs.forEach((value, index) => (coveredUs += index % 2 === 1 ? value : 0));
    bytes.push(json.length);
  }
  expect([coveredUs, record.stride >= 8, encoder.isFull]).toEqual([400 * 500_000, true, false]);
  expect(bytes.at(-1)).toBeLessThan(bytes[1] / 5);
});
