import type { Project } from "../project.ts";
import type { Row } from "../row.ts";
import { checkBuild, checkDevServer, click, type Visit } from "../vite-pages.ts";
import { checkVitest } from "../vitest-runs.ts";

const VUE_CALLS = {
  "src/Cart.vue:8 times": 3,
  "src/Cart.vue:17 prices": 1,
  "src/Cart.vue:20 (top)>computed": 3,
  "src/Cart.vue:21 (top)>watch": 2,
  "src/Cart.vue:23 add": 2,
  "src/Price.vue:5 computed.text": 3,
  "src/Price.vue:9 data": 1,
};
const SVELTE_CALLS = {
  "src/Cart.svelte:14 times": 3,
  "src/Cart.svelte:26 (top)>$derived.by": 3,
  "src/Cart.svelte:27 (top)>$effect": 3,
  "src/Cart.svelte:31 add": 2,
  "src/Price.svelte:3 format": 3,
  "src/basket.svelte.ts:4 Basket.constructor": 1,
  "src/basket.svelte.ts:8 Basket.grow": 2,
};
const SVELTE_4_CALLS = {
  "src/Cart.svelte:2 times": 3,
  "src/Cart.svelte:13 (top)>map": 3,
  "src/Cart.svelte:15 add": 2,
  "src/Price.svelte:3 format": 3,
};

/** What to replace, with what, and an expression that is true once the page has it. Two of them move lines. */
const EDITS = [
  ["color: red;", "color: tan;", 'getComputedStyle(document.querySelector("p")).color === "rgb(210, 180, 140)"'],
  ["color: tan;", "color: blue;\n", 'getComputedStyle(document.querySelector("p")).color === "rgb(0, 0, 255)"'],
  [">Add<", ">\nMore<", 'document.querySelector("button").innerText === "More"'],
  ["return a * b", "return (globalThis.edited = 2) * a * b", 'globalThis.edited && document.querySelector("p")'],
];
/** Vite takes two writes of a file in quick succession for one, and Svelte may send an edit in two parts. */
const SETTLING_MS = 1000;

/** Edits a component's styles, markup and script in turn. The count after each shows whether its state was kept. */
function hotReloads(project: Project, file: string): Visit {
  return async (page) => {
    const original = project.read(file);
    const seen = [];
    for (const [from, to, isApplied] of EDITS) {
      project.write(file, project.read(file).replace(from, to));
      await page.waitForFunction(`document.querySelector("p") && ${isApplied}`);
      await page.waitForTimeout(SETTLING_MS);
      seen.push(await click(page));
    }
    await page.close();
    project.write(file, original);
    return seen.join("\n");
  };
}

function checking(file: string, calls: Record<string, number>): Pick<Row, "check" | "programs"> {
  return {
    programs: ["chromium"],
    async check(project) {
      await checkDevServer(project, calls, hotReloads(project, file));
      await checkBuild(project, calls);
      await checkVitest(project, calls);
    },
  };
}

const OLD_TOOLS = ["vitest@3", "jsdom@26"];
const NEW_TOOLS = ["vite@latest", "vitest@latest", "jsdom@26"];

const rows: Row[] = [
  {
    name: "vue",
    title: "Vue",
    fixture: "vue",
    oldest: { packages: ["vue@3.3", "@vitejs/plugin-vue@5.0", "vite@5", ...OLD_TOOLS] },
    newest: { packages: ["vue@latest", "@vitejs/plugin-vue@latest", ...NEW_TOOLS], node: "22.12" },
    ...checking("src/Cart.vue", VUE_CALLS),
  },
  {
    name: "svelte",
    title: "Svelte",
    fixture: "svelte",
    oldest: { packages: ["svelte@5.31", "@sveltejs/vite-plugin-svelte@5", "vite@6", ...OLD_TOOLS] },
    newest: { packages: ["svelte@latest", "@sveltejs/vite-plugin-svelte@latest", ...NEW_TOOLS], node: "22.12" },
    ...checking("src/Cart.svelte", SVELTE_CALLS),
  },
  {
    name: "svelte-4",
    title: "Svelte 4",
    fixture: "svelte-4",
    newest: { packages: ["svelte@4", "@sveltejs/vite-plugin-svelte@3", "vite@5", ...OLD_TOOLS] },
    ...checking("src/Cart.svelte", SVELTE_4_CALLS),
  },
];

export default rows;
