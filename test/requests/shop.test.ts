import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { makeProject, repo } from "../support/project.ts";
import { routeCounts } from "../support/requests.ts";

const shop = path.join(repo, "examples/shop");
const names = fs.readdirSync(shop).filter((name) => name.endsWith(".mjs"));
const files = Object.fromEntries(names.map((name) => [name, fs.readFileSync(path.join(shop, name), "utf8")]));
const place = (file: string, text: string) =>
  `(${file}:${files[file].split("\n").findIndex((line) => line.includes(text)) + 1})`;

test("one command names the line of each of the example shop's three problems", async () => {
  const project = makeProject(files);
  project.link("express");
  const command = ["run", "--requests", "--on-port", "node load.mjs", "--", "node", "server.mjs"];
  const { status, stderr } = await project.tickflame(command);
  expect(status, stderr).toBe(0);
  const lineWith = (...parts: string[]) => stderr.split("\n").find((line) => parts.every((it) => line.includes(it)));
  const repeated = `from loadOrder ${place("orders.mjs", "await findProduct")}`;
  const upstream = `waiting at quoteShipping ${place("shipping.mjs", "await fetch")} for GET http://127.0.0.1:`;
  const stall = `countCustomers ${place("reports.mjs", "function countCustomers")}`;
  expect(lineWith("typical #", "in 20 waits", repeated), stderr).toBeDefined();
  expect(lineWith("slow #", upstream, "/carrier/rates"), stderr).toBeDefined();
  expect(lineWith("slow #", `held up by ${stall}`, "GET /reports/sales"), stderr).toBeDefined();
  expect(lineWith("Next", "report --requests"), stderr).toBeDefined();

  const profile = checkRecording(project.path(".tickflame"));
  expect(routeCounts(profile)).toEqual({
    "GET /products/:id": 400,
    "GET /products/:id/shipping": 400,
    "GET /carrier/rates": 400,
    "GET /orders/:id": 40,
    "GET /reports/sales": 1,
  });
  // The hooks that follow requests are our cost, and not Node's.
  expect(profile.sampled!.filter(({ file }) => /^node:internal\/(async|promise)_hooks$/.test(file))).toEqual([]);
});
