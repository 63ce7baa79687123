import type { Row } from "../row.ts";

const CALLS = {
  "src/cart.jsx:3 (top)>memo": 4,
  "src/cart.jsx:4 format": 4,
  "src/cart.jsx:5 tax.of": 4,
  "src/cart.jsx:9 useTotal": 3,
  "src/cart.jsx:10 useTotal>useMemo>items.reduce": 12,
  "src/cart.jsx:13 Cart": 3,
  "src/cart.jsx:18 label": 3,
  "src/cart.jsx:19 Cart>items.map": 12,
};

const row: Row = {
  name: "react-compiler",
  title: "React Compiler",
  fixture: "react-compiler",
  oldest: {
    packages: [
      "babel-plugin-react-compiler@1.0.0",
      "@babel/core@7",
      "@babel/preset-react@7",
      "react@19.0",
      "react-dom@19.0",
    ],
  },
  newest: {
    packages: ["babel-plugin-react-compiler", "@babel/core", "@babel/preset-react", "react", "react-dom"].map(
      (name) => `${name}@latest`,
    ),
    node: "22.18",
  },
  async check(project) {
    const caches = await project.run(["node", "build.mjs", "plain"]);
    const plain = await project.run(["node", "main.js"]);
    for (const order of ["after", "before", "preset", "gated"]) {
      project.expectSameOutput(caches, await project.run(["node", "build.mjs", order]));
      project.expectSameOutput(plain, await project.run(["node", "main.js"], { env: { TICKFLAME_OUT: order } }));
      project.expectCalls(project.profile(order), CALLS);
    }
    await project.run(["node", "build.mjs", "mapped"]);
    project.expectCalls(await project.record(["node", "main.js"]), CALLS);
  },
};

export default row;
