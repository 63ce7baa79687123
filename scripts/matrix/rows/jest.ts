import type { Row } from "../row.ts";

const CALLS = { "src/cart.js:1 price": 321, "src/cart.js:5 total": 3, "src/cart.js:11 checkOut": 2 };

/** Workers end in any order. */
const steady = (text: string): string =>
  text
    .replace(/^Time:.*| \([\d.]+ m?s\)/gm, "")
    .split("\n")
    .sort()
    .join("\n");

const row: Row = {
  name: "jest",
  title: "Jest",
  fixture: "jest",
  oldest: { packages: ["jest@29"] },
  newest: { packages: ["jest@latest"] },
  async check(project) {
    // Jest uses workers only while its cache doesn't know that the tests are quick.
    const jest = ["jest", "--maxWorkers=2", "--no-cache"];
    project.expectCalls(await project.record(jest, { steady }), CALLS);

    const plain = await project.run(jest);
    project.write("babel.config.json", '{ "plugins": [["tickflame/babel", { "include": ["src"] }]] }');
    project.expectSameOutput(plain, await project.run(jest, { env: { TICKFLAME_OUT: "plugin" } }), steady);
    project.expectCalls(project.profile("plugin"), CALLS);
  },
};

export default row;
