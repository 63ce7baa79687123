import path from "node:path";
import { expect, test } from "vitest";
import {
  findMapComment,
  inlineMapComment,
  inlineMapOf,
  lastMapComment,
  mapFileComment,
  mapFileOf,
  withoutMapComment,
} from "../src/map-comment.ts";

const KEY = "sourceMappingURL";

test.each([
  [`a();\n//# ${KEY}=a.map`, "a.map"],
  [`a();\r\n//@ ${KEY}=a.map \r\n`, "a.map"],
  [`a();/*# ${KEY}=a.map */\n`, "a.map"],
  [`//# ${KEY}=old.map\na();\n//# ${KEY}=a.map\n//# debugId=1\n`, "a.map"],
  [`//# ${KEY}=a.map\na();`, undefined],
  [`const text = "//# ${KEY}=a.map";`, undefined],
  [`const text = \`\n//# ${KEY}=a.map\`;`, undefined],
  [`${KEY}=a.map`, undefined],
])("the comment that ends %j names %s", (code, url) => {
  expect(findMapComment(code)?.url).toBe(url);
  expect(withoutMapComment(code).includes("a.map")).toBe(url === undefined);
});

test("a wrapped script's comment is found behind the wrapper's end, and behind text that only mentions one", () => {
  expect(lastMapComment(`(function(){a();\n//# ${KEY}=a.map\n})("${KEY}=")`)?.url).toBe("a.map");
});

test("what is written is read back", () => {
  const file = path.resolve("/app/100% #1.js");
  expect(mapFileOf(findMapComment(mapFileComment("100% #1.js.map")), file)).toBe(`${file}.map`);
  const inline = findMapComment(inlineMapComment({ sources: ["é.ts"] }));
  expect([inlineMapOf(inline), mapFileOf(inline, file)]).toEqual(['{"sources":["é.ts"]}', undefined]);
  expect(inlineMapOf(findMapComment(`//# ${KEY}=data:application/json,%7B%7D`))).toBe("{}");
  expect(mapFileOf(findMapComment(`//# ${KEY}=https://example.test/a.map`), file)).toBeUndefined();
});
