import { beforeAll, expect, test } from "vitest";
import { readTraceEvents } from "../support/check-trace.ts";
import { record } from "../support/record.ts";
import { expectBetween } from "../support/timing.ts";

const SOURCE = `
  const { Worker, MessageChannel, BroadcastChannel, isMainThread, parentPort } = require("node:worker_threads");
  const { port1 } = new MessageChannel();
  let getterRuns = 0;
  const senders = {
    empty() { structuredClone({}); },
    three() { port1.postMessage([{}, {}]); },
    bytes() { structuredClone(new Uint8Array(11)); },
    view() { port1.postMessage(new Uint8Array(new ArrayBuffer(100000), 0, 4)); },
    cycle() { const shared = {}; shared.self = shared; structuredClone([shared, shared]); },
    collections() { structuredClone(new Map([[{}, new Set([[], "x".repeat(500)])]])); },
    wide() { structuredClone("計".repeat(500)); },
    key() { structuredClone({ ["k".repeat(500)]: 0 }); },
    transferred() { const view = new Uint8Array(50000); port1.postMessage(view, [view.buffer]); },
    transferOption() { const buffer = new ArrayBuffer(50000); structuredClone({ buffer }, { transfer: [buffer] }); },
    shared() { port1.postMessage(new Int32Array(new SharedArrayBuffer(40000))); },
    getter() { structuredClone({ get hidden() { getterRuns++; return [{}]; } }); },
    broadcast() { const channel = new BroadcastChannel("test"); channel.postMessage([[]]); channel.close(); },
    worker() { new Worker(__filename).postMessage({ a: {} }); },
    failing() { try { port1.postMessage({ f: Object }); } catch (error) { console.log(error.name); } },
  };
  function reply() { console.log("from the worker"); parentPort.postMessage([[], [], []]); }
  if (isMainThread) {
    for (const send of Object.values(senders)) send();
    console.log(getterRuns, structuredClone.name, port1.postMessage instanceof Function);
  } else parentPort.once("message", reply);`;

let run: Awaited<ReturnType<typeof record>>;
beforeAll(async () => {
  run = await record(SOURCE, [], [], { TICKFLAME_COPIES: "1" });
});
const sentBy = (name: string) =>
  run.profile.copies.find((copy) => run.profile.functions[copy.functionId!].name.endsWith(name));

test.each([
  ["empty", 1, 0, 0],
  ["three", 3, 0, 0],
  ["bytes", 1, 11, 0],
  ["view", 1, 100000, 0],
  ["cycle", 2, 0, 0],
  ["collections", 4, 500, 0],
  ["wide", 0, 1000, 0],
  ["key", 1, 500, 0],
  ["transferred", 1, 0, 50000],
  ["transferOption", 1, 0, 50000],
  ["shared", 1, 0, 0],
  ["broadcast", 2, 0, 0],
  ["worker", 2, 0, 0],
  ["reply", 4, 0, 0],
])("%s copies %i objects", (name, objects, bytes, transferredBytes) => {
  expect(sentBy(name)).toMatchObject({ count: 1, objects, transferredBytes, partial: 0 });
  expect(sentBy(name)!.bytes).toBeGreaterThanOrEqual(bytes);
  expect(sentBy(name)!.bytes).toBeLessThan(bytes + 40);
});

test("measuring runs no getter and changes no error", () => {
  expect(run.stdout).toBe("DataCloneError\n1 structuredClone true\nfrom the worker\n");
  expect(sentBy("getter")).toMatchObject({ objects: 1, partial: 1 });
  expect(sentBy("failing")).toBeUndefined();
});

test("each of the program's copies is a slice, and none of Node's own", () => {
  const copies = readTraceEvents(run.project.path(".tickflame")).filter((event) => event.cat === "copy");
  expect(copies).toHaveLength(15);
  expect(copies[1]).toMatchObject({ ph: "X", name: "postMessage", args: { objects: 3 } });
  expect(copies.filter((event) => event.args.partial)).toHaveLength(1);
});

test("a sender's copies add up to those on the timeline", async () => {
  const source = "function send(value) { structuredClone(value); } send([{}, {}]); send(new Uint8Array(1000));";
  const { profile } = await record(source, [], [], { TICKFLAME_COPIES: "1" });
  const [first, second] = profile.threads[0].readTimeline().copies;
  const totalMs = expect.closeTo((first.endUs - first.startUs + second.endUs - second.startUs) / 1000, 5);
  expect(profile.copies).toMatchObject([{ count: 2, objects: 4, bytes: first.bytes + second.bytes, totalMs }]);
});

test("the time of measuring isn't charged to the sender", async () => {
  const { profile, fn, stdout } = await record(
    `const big = Array.from({ length: 200000 }, Object.bind(null, undefined));
    function send() { structuredClone(big); }
    const start = performance.now(); send(); console.log(performance.now() - start);`,
    [],
    [],
    { TICKFLAME_COPIES: "1" },
  );
  const measuringMs = Number(stdout) - profile.copies[0].totalMs;
  expectBetween(fn("send").totalMs! - profile.copies[0].totalMs, 0, measuringMs / 4);
});

test("--count says that it can't name a sender", async () => {
  const { profile } = await record("function send() { structuredClone({}); } send();", ["--count"], [], {
    TICKFLAME_COPIES: "1",
  });
  expect(profile.warnings).toEqual([expect.stringContaining("no copy has its sender")]);
});
