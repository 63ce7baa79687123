// The leak finder's whole analysis of one snapshot, against memlab only loading it.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { buildSync } from "esbuild";
import { printMeasured, runPaired } from "../paired.ts";
import type { SuiteContext } from "../suite.ts";

const MEMLAB = "@memlab/heap-analysis@2.0.7";
const OBJECTS = Number(process.env.BENCH_LEAKS_OBJECTS ?? 5_000_000);
/** memlab takes most of a minute. */
const MOST_ROUNDS = 3;

/** Half the objects are orders, and half the items that they hold. */
const PROGRAM = `
class Item { constructor(id) { this.id = id; } }
class Order { constructor(id) { this.id = id; this.item = new Item(id); } }
globalThis.orders = Array.from({ length: ${OBJECTS / 2} }, (_, id) => new Order(id));
require("node:v8").writeHeapSnapshot("heap.heapsnapshot");
`;

const ANALYSE = `
import { describeRetainers, HeapHistory } from "@tickflame/leaks/command";
const history = new HeapHistory("none");
history.add("heap.heapsnapshot");
const ours = history.groups.filter(({ heapClass }) => heapClass.kind === "object" && /^(Order|Item)$/.test(heapClass.name));
const node = history.latest.groupOf.indexOf(history.groups.indexOf(ours.at(-1)));
const retainers = describeRetainers(history.latest, node, () => "object");
console.log(retainers.length > 1 ? ours.reduce((total, { tallies }) => total + tallies[0].count, 0) : 0);
`;

const LOAD = `
require("@memlab/heap-analysis").getFullHeapFromFile("heap.heapsnapshot").then(({ nodes }) => console.log(nodes.length));
`;

export function run({ repo, scratch, rounds }: SuiteContext): void {
  fs.writeFileSync(path.join(scratch, "package.json"), "{}");
  // Without its scripts, which would download a browser.
  const install = ["install", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error", MEMLAB];
  execFileSync("npm", install, {
    cwd: scratch,
    stdio: ["ignore", "ignore", "inherit"],
    shell: process.platform === "win32",
  });
  fs.writeFileSync(path.join(scratch, "load.cjs"), LOAD);
  const outfile = path.join(scratch, "analyse.cjs");
  buildSync({ stdin: { contents: ANALYSE, resolveDir: repo }, bundle: true, platform: "node", outfile });
  const roomy = "--max-old-space-size=12000";
  execFileSync(process.execPath, [roomy, "-e", PROGRAM], { cwd: scratch });

  const rows = runPaired(
    [
      { name: "memlab, loading", args: [roomy, "load.cjs"], cwd: scratch },
      { name: "tickflame, loading and analysing", args: ["analyse.cjs"], cwd: scratch },
    ],
    Math.min(rounds, MOST_ROUNDS),
  );
  const [loaded, counted] = rows.map(({ samples }) => Number(samples[0].stdout.trim().split("\n").at(-1)));
  if (!(loaded >= OBJECTS) || counted !== OBJECTS) {
    throw new Error(`Of ${OBJECTS} objects, memlab loaded ${loaded} and tickflame counted ${counted}.`);
  }
  const megabytes = (fs.statSync(path.join(scratch, "heap.heapsnapshot")).size / 1e6).toFixed(0);
  printMeasured(`A heap of ${OBJECTS.toLocaleString("en")} objects, in a snapshot of ${megabytes} MB`, rows);
}
