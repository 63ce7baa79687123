import fs from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { makeProject } from "../../../test/support/project.ts";
import {
  encodeFileHeader,
  encodeNumbers,
  encodeText,
  EVENT,
  EVENT_LENGTHS,
  COPY_EVENT,
  SPAN_EVENT,
} from "../src/journal/index.ts";
import * as rows from "../src/journal/rows.ts";
import { toPreorder } from "../src/read/preorder.ts";
import { numbersOf, readRecords } from "../src/read/records.ts";

const valueOf = ({ type, payload }) =>
  type === 4 ? JSON.parse(Buffer.from(payload).toString()) : [...numbersOf(payload)];

test("a file cut at any byte gives every whole record", () => {
  const file = makeProject().path("cut.journal");
  const payloads = fc.array(fc.oneof(fc.string({ unit: "grapheme" }), fc.array(fc.double({ noNaN: true }))), {
    maxLength: 8,
  });
  const property = fc.property(payloads, fc.nat(), (values, seed) => {
    const records = values.map((value) =>
      typeof value === "string" ? encodeText(4, JSON.stringify(value)) : encodeNumbers(3, [value]),
    );
    const whole = Buffer.concat([encodeFileHeader(), ...records]);
    const cut = seed % (whole.length + 1);
    fs.writeFileSync(file, whole.subarray(0, cut));
    const found: unknown[] = [];
    readRecords(file, (record) => found.push(valueOf(record)) > 0);
    let start = encodeFileHeader().length;
    const fits = records.map((record) => (start += record.length) <= cut);
    expect(found).toEqual(values.filter((_, index) => fits[index]));
  });
  fc.assert(property, { seed: 4, numRuns: 300 });
});

test("any flipped bit loses its own record, says so, and loses no other", () => {
  const file = makeProject().path("flipped.journal");
  const values = ["first", [1, 2.5, 0], "", [0, 0], "the last"];
  const records = values.map((value) =>
    typeof value === "string" ? encodeText(4, JSON.stringify(value)) : encodeNumbers(3, [value]),
  );
  for (const [index, record] of records.entries()) {
    for (let bit = 0; bit < 8 * record.length; bit++) {
      record[bit >> 3] ^= 1 << (bit & 7);
      fs.writeFileSync(file, Buffer.concat([encodeFileHeader(), ...records]));
      record[bit >> 3] ^= 1 << (bit & 7);
      const found: unknown[] = [];
      const { damagedAt } = readRecords(file, (each) => found.push(valueOf(each)) > 0);
      expect([found, damagedAt.length]).toEqual([values.toSpliced(index, 1), 1]);
    }
  }
});

test("the fields of each row and event fill it, with no gap or overlap", () => {
  const upTo = (length: number) => Array.from({ length }, (_, index) => index);
  const layouts = Object.values(rows).filter((each) => typeof each === "object");
  for (const { at, width } of layouts) expect(Object.values(at)).toEqual(upTo(width));
  const events = [{}, SPAN_EVENT, COPY_EVENT, {}].map((own) => Object.values({ ...EVENT, ...own }));
  expect(events).toEqual(EVENT_LENGTHS.map(upTo));
});

test("slices go from the order of their ends to parents first, whichever were thinned out", () => {
  const steps = fc.array(fc.record({ enter: fc.boolean(), kept: fc.boolean() }), { maxLength: 60 });
  const property = fc.property(steps, (moves) => {
    type Call = { id: number; start: number; end: number; kept: boolean; stackDepth: number; depth: number };
    const [open, started, ended]: Call[][] = [[], [], []];
    for (const [time, { enter, kept }] of [...moves, ...moves.map(() => ({ enter: false, kept: false }))].entries()) {
      const depth = open.filter((call) => call.kept).length;
      if (enter)
        started.push((open[open.length] = { id: time, start: time, end: 0, kept, stackDepth: open.length, depth }));
      else if (open.length > 0) ended.push(Object.assign(open.pop()!, { end: time }));
    }
    const rows = ended.filter((call) => call.kept);
    const slices = {
      length: rows.length,
      functionId: Int32Array.from(rows, (call) => call.id),
      startUs: Float64Array.from(rows, (call) => call.start),
      endUs: Float64Array.from(rows, (call) => call.end),
      depth: new Uint16Array(rows.length),
      flags: new Uint8Array(rows.length),
    };
    toPreorder(
      slices,
      Int32Array.from(rows, (call) => call.stackDepth),
    );
    const found = rows.map((_, row) => [slices.functionId[row], slices.endUs[row], slices.depth[row]]);
    expect(found).toEqual(started.filter((call) => call.kept).map((call) => [call.id, call.end, call.depth]));
  });
  fc.assert(property, { seed: 2, numRuns: 300 });
});
