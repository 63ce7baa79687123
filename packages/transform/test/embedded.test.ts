import { describe, expect, test } from "vitest";
import { instrumentEmbedded, transform } from "../src/index.ts";
import { resolveSelection } from "../src/selection/index.ts";

const selection = resolveSelection({ root: "/project" }, {});

/** Every `<script lang="…">` is one of the component's. */
function instrument(code: string) {
  const scripts = [...code.matchAll(/<script lang="(\w+)">(.*?)<\/script>/dgs)].map(({ 1: lang, indices }) => {
    const [start, end] = indices![2]!;
    return { start, end, lang };
  });
  return instrumentEmbedded(code, scripts, { filename: "/project/A.vue", selection, runtime: { kind: "global" } });
}

const COMPONENT = `<p onclick="() => inMarkup()">𝒳 {a}</p>\r
<script lang="ts">export { row }; let twice = (n: number) => n * 2</script>
<script lang="js">
  (await 0); function twice() { return 2; }
</script>`;

describe("scripts inside another language", () => {
  test("have the file's lines and columns, and names that are unique in it", () => {
    expect(instrument(COMPONENT)!.table).toEqual({
      files: ["A.vue"],
      functions: [
        [0, "twice", 2, 46, 2, "sync"],
        [0, "twice~2", 4, 13, 4, "sync"],
      ],
      sites: [],
    });
  });

  test("change only inside their functions", () => {
    const outside = (code: string) => code.replace(/=> .*<|\{.*return 2.*/g, "");
    const { code } = instrument(COMPONENT)!;
    expect(code).not.toBe(COMPONENT);
    expect(outside(code)).toBe(outside(COMPONENT));
  });

  test("keep their text when the markup moves them, which only the footer shows", () => {
    const [before, after] = [instrument(COMPONENT)!, instrument(`<br>\n${COMPONENT}`)!];
    expect(after).toMatchObject({ code: `<br>\n${before.code}`, header: before.header });
    const keyOf = (footer: string) => /tickflame1_\w+/.exec(footer)![0];
    expect(keyOf(after.footer)).not.toBe(keyOf(before.footer));
  });

  test.each([
    ["setup() { return { $q }; }", true],
    ["async setup() { await 0; return { Date: 1 }; }", true],
    ['data() { return { "$v": 1 }; }', true],
    ["setup() { return { q }; }", false],
    ["other() { return { $q }; }", false],
  ])("in `%s`, whether the return has to stay where Vue reads it is %s", (method, stays) => {
    const code = `export default { ${method} };`;
    const made = instrumentEmbedded(code, [{ start: 0, end: code.length, lang: "js" }], {
      filename: "/project/A.vue",
      selection: resolveSelection({ root: "/project", requests: true }, {}),
      runtime: { kind: "global" },
    })!;
    expect(made.code.replace(/typeof [^;]*;/, "") === code).toBe(stays);
    expect(made.table.functions.map((entry) => entry[6] === 1)).toEqual([stays]);
  });

  test("are instrumented once", () => {
    expect(instrument(instrument(COMPONENT)!.code)).toBeUndefined();
  });

  test("are refused at the file's own line", () => {
    expect(() => instrument('<p>\n</p><script lang="js">\nlet = = 1</script>')).toThrow("A.vue:3:");
  });
});

test("Svelte's runes stay directly in the body that they must be in", () => {
  const { code, functions, skipped } = transform(
    `class A { constructor() { this.a = $state.raw(0); } }
    function traced() { $inspect.trace(); return 1; }`,
    { filename: "a.svelte.js" },
  );
  expect(functions).toMatchObject([{ name: "A.constructor" }]);
  expect(skipped).toMatchObject([{ name: "traced", reason: "Svelte trace" }]);
  expect(code).toMatch(/constructor\(\) \{[^{]*this\.a/);
});
