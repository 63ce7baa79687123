import type { Row } from "../row.ts";
import { checkBuild, checkDevServer } from "../vite-pages.ts";

const CALLS = { "src/main.ts:6 times": 2, "src/main.ts:8 add": 2, "src/seen.ts:3 seen": 2 };

const row: Row = {
  name: "vite",
  title: "Vite",
  fixture: "vite",
  oldest: { packages: ["vite@5.0"] },
  newest: { packages: ["vite@latest"] },
  programs: ["chromium"],
  async check(project) {
    await checkDevServer(project, CALLS);
    await checkBuild(project, CALLS);
  },
};

export default row;
