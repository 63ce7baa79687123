import { SPIN } from "./record.ts";

/** `timed` takes the program's own readings, just inside a planted function and just outside. */
const PRELUDE = `${SPIN}
const fs = require("node:fs");
const { Worker, isMainThread, parentPort } = require("node:worker_threads");
const { flush, mark, pause, resume } = require("tickflame/runtime");
const cell = new Int32Array(new SharedArrayBuffer(4));
const truths = {};
/* tickflame ignore next */
function timed(planted) {
  const start = performance.now(), insideMs = planted(), outsideMs = performance.now() - start;
  const truth = (truths[planted.name] ??= { calls: 0, insideMs: 0, outsideMs: 0, longestMs: 0 });
  truth.calls++;
  truth.insideMs += insideMs;
  truth.outsideMs += outsideMs;
  truth.longestMs = Math.max(truth.longestMs, outsideMs);
}
/* tickflame ignore next */
function report() { console.log(JSON.stringify(truths)); }
function tiny(x) { for (let i = 0; i < 2; i++) x += i; return x; }
function burst(calls) { for (let i = 0; i < calls; i++) tiny(i); }
function sleep(ms) { return new Promise((resolve) => setTimeout(resolve, ms)); }
function block(ms) { Atomics.wait(cell, 0, 0, ms); }
function steady() { return spin(300); }
function dive(depth, step) { return depth > 0 ? dive(depth - 1, step) : step(); }
`;

/** Each is the body of an async function that calls `step` in its own way, `rounds` times. */
const SHAPES: Record<string, string> = {
  interval: `await new Promise((done) => {
    const timer = setInterval(() => { step(); if (--rounds === 0) done(clearInterval(timer)); }, gapMs);
  });`,
  awaits: "while (rounds--) { await sleep(gapMs); await 0; step(); }",
  immediates: "while (rounds--) { await sleep(gapMs); await new Promise((done) => setImmediate(() => done(step()))); }",
  io: "while (rounds--) { await sleep(1); await new Promise((done) => fs.stat(__filename, () => done(step()))); }",
  poller: `await new Promise((done) => {
    (async function poll() { await sleep(gapMs); step(); if (--rounds > 0) poll(); else done(); })();
  });`,
  recursion: "while (rounds--) { await sleep(gapMs); dive(rounds % 20, step); }",
  blocking: "while (rounds--) { block(gapMs); step(); }",
  marks: "while (rounds--) { mark(rounds); step(); }",
  pauses: "while (rounds--) { pause(); spin(0.2); resume(); step(); }",
};

/** A program of several phases, one of them in a worker. It prints what each planted function took. `hotCalls` is the size of its bursts. */
export function plantTime(seed: number, hotCalls: number) {
  let state = seed * 7919;
  const random = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  const pick = <T>(choices: T[]) => choices[Math.floor(random() * choices.length)];
  // Two seeds in a row have every shape.
  const names = Object.keys(SHAPES);
  const shapes = Array.from({ length: 5 }, (_, index) => names[(5 * seed + index) % names.length]);

  const phases = shapes.map((shape, phase) => {
    const planted = ["a", "b"].map((letter) => ({ name: `${shape}_${letter}`, ms: pick([0.1, 0.3, 0.5, 1, 1.5]) }));
    const steps = [...planted.map(({ name }) => `timed(${name});`), `burst(${pick([0, 20, 50, 200, hotCalls / 20])});`];
    steps.push(...steps.splice(0, pick([0, 1, 2])));
    const gapMs = pick([1, 2, 3]);
    return `
      ${planted.map(({ name, ms }) => `function ${name}() { return spin(${ms}); }`).join("\n")}
      async function phase${phase}() {
        let rounds = ${Math.round(220 / (gapMs + planted[0].ms + planted[1].ms))};
        const gapMs = ${gapMs};
        function step() { ${steps.join(" ")} }
        ${pick([true, true, false]) ? `burst(${hotCalls});` : ""}
        ${SHAPES[shape]}
      }`;
  });
  return `${PRELUDE}${phases.join("\n")}
    async function main() {
      // The helper has to start before a hot thread can have ticks.
      await sleep(120);
      burst(${2 * hotCalls});
      await phase0(); await phase1(); await phase2(); await phase3();
      // With its samples just saved, the thread isn't interrupted for them.
      flush();
      await sleep(15); burst(${hotCalls}); timed(steady);
      new Worker(__filename).on("message", (more) => report(Object.assign(truths, more)));
    }
    async function work() { burst(${2 * hotCalls}); await phase4(); parentPort.postMessage(truths); }
    if (isMainThread) main(); else work();`;
}
