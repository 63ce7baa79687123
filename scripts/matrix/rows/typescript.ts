import type { Row } from "../row.ts";

const CALLS = {
  "src/cart.ts:12 price": 300,
  "src/cart.ts:15 Cart.constructor": 1,
  "src/cart.ts:17 Cart.total": 3,
  "src/main.ts:3 main": 1,
};

const rows: Row[] = [
  {
    name: "tsc",
    title: "TypeScript",
    fixture: "typescript",
    oldest: { packages: ["typescript@5.0"] },
    newest: { packages: ["typescript@latest"] },
    async check(project) {
      await project.run(["tsc"]);
      project.expectCalls(await project.record(["node", "dist/main.js"]), CALLS);

      const plain = await project.run(["node", "dist/main.js"]);
      project.expectSameOutput(plain, await project.run(["tickflame", "run", "--out=lone", "--", "src/main.ts"]));
      project.expectCalls(project.profile("lone"), CALLS);

      await project.run(["instrument", "src", "--out", "build"]);
      project.expectSameOutput(
        plain,
        await project.run(["node", "build/main.js"], { env: { TICKFLAME_OUT: "built" } }),
      );
      project.expectCalls(project.profile("built"), CALLS);
    },
  },
  {
    name: "tsx",
    title: "tsx",
    fixture: "typescript",
    oldest: { packages: ["tsx@4.7"] },
    newest: { packages: ["tsx@latest"] },
    async check(project) {
      for (const type of ["commonjs", "module"]) {
        project.write("package.json", JSON.stringify({ name: "shop", type }));
        project.expectCalls(await project.record(["tsx", "src/main.ts"]), CALLS);
      }
    },
  },
];

export default rows;
