// Servers and loads for `--on-port`. Each process notes its id, so that a test can see that none is left.
import { isRunning } from "@tickflame/hosts";
import { expect } from "vitest";
import { makeProject, type Project } from "./project.ts";

export const NOTE_PID = `require("node:fs").appendFileSync("pids", process.pid + "\\n");`;

/** `handle` answers a request, after 1 ms in `work`. */
export const HANDLER = `${NOTE_PID}
  const http = require("node:http");
  function work() { const end = performance.now() + 1; while (performance.now() < end); }
  function handle(request, response) { work(); response.end("ok"); }
`;

export const SERVER = `${HANDLER} const server = http.createServer(handle).listen(0, "127.0.0.1");`;

/** `node load.js COUNT` makes that many requests, each on a connection of its own. */
const LOAD = `${NOTE_PID}
  const get = () => new Promise((resolve) => require("node:http").get(process.env.PORT_URL, { agent: false }, (response) => response.resume().on("end", resolve)));
  (async () => { for (let n = 0; n < Number(process.argv[2]); n++) { await get(); if (n === 0) console.log("loading"); } })();
`;

export function servedProject(files: Record<string, string>): Project {
  return makeProject({ "load.js": LOAD, "package.json": '{ "scripts": { "start": "node server.js" } }', ...files });
}

export const leftRunning = (project: Project): number[] =>
  project.read("pids").trim().split("\n").map(Number).filter(isRunning);

/** Records `server.js`, or the command, under a load. It must leave no process. */
export async function underLoad(project: Project, load: string, flags: string[] = [], command = ["node", "server.js"]) {
  const finished = await project.tickflame(["run", "--json", "--on-port", load, ...flags, "--", ...command]);
  expect(leftRunning(project)).toEqual([]);
  const result = JSON.parse(finished.stdout);
  const calls = (name: string): number | undefined => result.functions.find((fn: any) => fn.name === name)?.calls;
  return { ...finished, result, calls };
}
