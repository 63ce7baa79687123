// Random programs log every step with the microtask turn that it happened on.
import { SLICE_UNFINISHED } from "@tickflame/profile";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { checkRecording } from "./support/check-trace.ts";
import { EMITTERS, instrumentedProject } from "./support/emitters.ts";
import { makeProject } from "./support/project.ts";

const SEED = 20_240_229;
const PROGRAMS = 150;
/** Function `fN` has kind N mod 4, and calls only those after it. */
const KINDS = ["async function", "async function*", "function*", "function"];
const FUNCTIONS = 8;

const isAsync = (index: number) => KINDS[index % 4].startsWith("async");
const isGenerator = (index: number) => KINDS[index % 4].endsWith("*");

function body(index: number): fc.Arbitrary<string> {
  const note = (value: string) => `in${index}(${value})`;
  const later = Array.from({ length: FUNCTIONS - index - 1 }, (_, step) => index + step + 1);
  const callees = (wanted: (callee: number) => boolean) => later.filter(wanted).map((callee) => `f${callee}()`);
  const syncSources = ["[1, 2]", ...callees((callee) => isGenerator(callee) && !isAsync(callee))];
  const sources = isAsync(index) ? [...syncSources, ...callees(isGenerator)] : syncSources;
  const awaited = [
    "1",
    "Promise.resolve(2)",
    "Promise.reject('no')",
    "thenable",
    ...callees((callee) => !isGenerator(callee)),
  ];

  const value = fc.constantFrom(
    "0",
    ...callees((callee) => !isAsync(callee) && !isGenerator(callee)),
    ...(isAsync(index) ? awaited.map((operand) => `await ${operand}`) : []),
    ...(isAsync(index) ? [`await (async () => await ${awaited.at(-1)})()`] : []),
    ...(isGenerator(index) ? ["yield", "yield 3", ...sources.map((source) => `yield* ${source}`)] : []),
  );
  const drives = callees(isGenerator).flatMap((call) =>
    ["return", "throw"].map((how) => `{ const it = ${call}; ignore(it.next()); ignore(it.${how}('${how}')); }`),
  );
  const simple = fc.oneof(
    { weight: 8, arbitrary: value.map((text) => `${note(text)};`) },
    {
      weight: 2,
      arbitrary: fc.constantFrom(
        `${note("'step'")};`,
        ...drives,
        ...callees(isAsync).map((call) => `ignore(${call});`),
      ),
    },
    {
      weight: 1,
      arbitrary: fc.oneof(
        value.map((text) => `return ${text};`),
        fc.constantFrom("return;", "throw 'up';", "break out;"),
      ),
    },
  );
  const { block } = fc.letrec<{ block: string; statement: string }>((tie) => ({
    block: fc.array(tie("statement"), { minLength: 1, maxLength: 3 }).map((statements) => statements.join("\n")),
    statement: fc.oneof(
      { maxDepth: 2, depthIdentifier: "statement" },
      { weight: 3, arbitrary: simple },
      fc
        .tuple(tie("block"), tie("block"))
        .map(([first, second]) => `try { ${first} } catch (e) { ${note("e")}; ${second} }`),
      fc
        .tuple(tie("block"), tie("block"))
        .map(([first, second]) => `try { ${first} } finally { ${note("'finally'")}; ${second} }`),
      fc
        .tuple(fc.constantFrom(...sources), tie("block"), fc.constantFrom("", "break;", "continue;"))
        .map(([source, inner, jump]) => {
          return `for ${isAsync(index) ? "await " : ""}(const x of ${source}) { ${note("x")}; ${inner} ${jump} }`;
        }),
    ),
  }));
  return block.map(
    (text) => `${KINDS[index % 4]} f${index}() { calls[${index}]++; out: { ${text} } ${note("'end'")}; }`,
  );
}

const indexes = Array.from({ length: FUNCTIONS }, (_, index) => index);
const program = fc.tuple(...indexes.map(body)).map(
  (functions) => `
const log = [], calls = ${JSON.stringify(indexes.map(() => 0))};
let turn = 0, running = true;
function clock() { turn++; if (running) queueMicrotask(clock); }
const thenable = { then(resolve) { resolve('thenable'); } };
function ignore(result) { result?.catch?.(String); }
${indexes.map((index) => `function in${index}(value) { log.push(turn + ' f${index} ' + value); }`).join("\n")}
${functions.join("\n")}
async function drain() { for await (const x of f1()) log.push(turn + ' got ' + x); }
module.exports = async () => {
  queueMicrotask(clock);
  const results = await Promise.allSettled([f0(), drain(), f0()]);
  running = false;
  await new Promise(setImmediate);
  return { results, log, calls };
};`,
);

const programs = fc.sample(program, { seed: SEED, numRuns: PROGRAMS });
const files = {
  ...Object.fromEntries(programs.map((text, index) => [`p${index}.cjs`, text])),
  "main.mjs": `for (let n = 0; n < ${PROGRAMS}; n++) console.log(JSON.stringify(await (await import(\`./p\${n}.cjs\`)).default()));`,
};
const plain = makeProject(files).node(["main.mjs"]);

describe.each(EMITTERS)("generated programs through the %s emitter", (emitter) => {
  test("give the same output on the same microtask turns, and a balanced trace", async () => {
    const project = instrumentedProject(emitter, files, { clock: "exact", only: "*|*" });
    const [expected, actual] = [await plain, await project.node(["main.mjs"])].map(({ stdout, stderr, status }) => {
      expect(status, stderr).toBe(0);
      return stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line));
    });
    const profile = checkRecording(project.path(".tickflame"));
    expect(profile.warnings).toEqual([]);
    const calls = new Map(profile.functions.map((fn) => [`${fn.file}|${fn.name}`, fn.calls]));
    programs.forEach((text, n) => {
      expect(actual[n], text).toEqual(expected[n]);
      expect(
        indexes.map((index) => calls.get(`p${n}.cjs|f${index}`) ?? 0),
        text,
      ).toEqual(expected[n].calls);
    });

    // A missed suspension would put the clock inside a function, and a missed resume would put `inN` outside `fN`.
    const { slices } = profile.threads[0].readTimeline();
    const stack: string[] = [];
    const misplaced: string[] = [];
    let steps = 0;
    for (let slice = 0; slice < slices.length; slice++) {
      const { file, name } = profile.functions[slices.functionId[slice]];
      stack.length = slices.depth[slice];
      const isStep = /^in\d$/.test(name);
      const isPlaced = isStep ? stack.at(-1) === `f${name[2]}` : name !== "clock" || stack.length === 0;
      if (!isPlaced || slices.flags[slice] & SLICE_UNFINISHED)
        misplaced.push(`${file}: ${[...stack, name].join(" > ")}`);
      if (isStep) steps++;
      stack.push(name);
    }
    expect(misplaced).toEqual([]);
    expect(steps).toBe(expected.flatMap(({ log }) => log.filter((line: string) => !line.includes(" got "))).length);
    expect(steps).toBeGreaterThan(10 * PROGRAMS);
  });
});
