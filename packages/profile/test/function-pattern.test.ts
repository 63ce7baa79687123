import fc from "fast-check";
import { expect, test } from "vitest";
import { parsePatterns } from "../src/function-pattern.ts";
import { formatFunctionKey } from "../src/model/function-key.ts";

test("a function's key matches that function, whatever its name holds, and no longer name", () => {
  const awkward = fc.constantFrom(..."%|*,~2#\\\n\r\t \"'/.é名😀\ufeff\u2028\u00a0", "\ud800", "%41", "%u0041");
  const text = fc.string({ unit: fc.oneof(awkward, fc.string({ unit: "grapheme", maxLength: 1 })), minLength: 1 });
  fc.assert(
    fc.property(text, text, (file, name) => {
      fc.pre(file !== "" && name !== "");
      const patterns = parsePatterns(formatFunctionKey({ file, name }), { root: "/project" });
      expect(patterns.entries).toHaveLength(1);
      expect(patterns.matches(file, name)).toBe(true);
      expect(patterns.matches(file, `${name}x`)).toBe(false);
      expect(patterns.matches(`${file}x`, name)).toBe(false);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test.each([
  ["src/a.js|load~2", "src/a.js", "load~2", true],
  ["src/a.js|load", "src/a.js", "load~2", false],
  ["src/a.js|Cart.#load", "src/a.js", "Cart.#load", true],
  ["src/a.js|100%", "src/a.js", "100%", true],
  ["src/a.js|a.c", "src/a.js", "abc", false],
  ["*|Cart.*", "lib/deep/a.ts", "Cart.get:size", true],
  ["src/*|*", "src/deep/a.ts", "f", true],
  ["src/**/a.ts|*", "src/a.ts", "f", true],
  ["src/**/a.ts|*", "src/ba.ts", "f", false],
  ["*|ab*ba", "a.js", "aba", false],
  ["*|a%2Ab", "a.js", "axb", false],
  [" .\\src\\a.js | f ", "src/a.js", "f", true],
  ["/project/src/a.js|f", "src/a.js", "f", true],
  ["/project/src/*|f", "src/a.js", "f", true],
  ["file:///project/my%20src/a.js|f", "my src/a.js", "f", true],
  ["/elsewhere/src/a.js|f", "src/a.js", "f", false],
  ["caf\u00e9.js|f", "cafe\u0301.js", "f", true],
  ["a.js|cafe\u0301", "a.js", "caf\u00e9", true],
])("%s against %s|%s is %s", (pattern, file, name, expected) => {
  expect(parsePatterns(pattern, { root: "/project" }).matches(file, name)).toBe(expected);
});

test.each(["parse", "a.js|f|g", "a.js|", "|f"])("%s is refused, with where it came from", (pattern) => {
  expect(() => parsePatterns(pattern, { origin: "--only" })).toThrow(`--only: "${pattern}" is not file|name`);
});

test("the entries that match nothing are found", () => {
  const patterns = parsePatterns(["a.js|f, a.js|gone", "*|f,b.js|*"]);
  expect(patterns.unmatched([{ file: "a.js", name: "f" }]).map(({ text }) => text)).toEqual(["a.js|gone", "b.js|*"]);
});
