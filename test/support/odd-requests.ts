// One short recording with every kind of request that the viewer and the OTLP export must tell apart.
import { makeProject } from "./project.ts";
import { recordRun } from "./record.ts";

export const MARKUP = "</script><img/src=x/onerror=window.ran=1>";
export const TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4737";
export const PARENT_ID = "00f067aa0ba902b8";
export const SECRET = "hunter2";

const SERVER = `const http = require("node:http");
const express = require("express");
const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
let arrived, crunched;
async function lookUp() {
  await sleep(2); // one row
}
const find = () => lookUp();
async function listAll() {
  for (let row = 0; row < 5; row++) {
    await find(); // the loop
  }
}
async function hang(ms) {
  arrived();
  await sleep(ms); // stuck
}
function crunch() {
  for (const end = Date.now() + 250; Date.now() < end; ) for (let i = 0; i < 1e4; i++);
}
const app = express();
app.get("/lists/:id", async (request, response) => {
  await listAll();
  response.end();
});
app.get("/stuck/:ms", async (request, response) => {
  await hang(Number(request.params.ms));
  response.end();
});
app.get("/victim", async (request, response) => {
  await Promise.all([hang(1), new Promise((done) => (crunched = done))]);
  response.end();
});
app.get("/crunch", (request, response) => {
  crunch();
  crunched();
  response.end();
});
app.get("/reset", (request) => request.socket.destroy());
app.get("/proxy", async (request, response) => {
  await (await fetch(origin + "/missing?token=${SECRET}")).text();
  await fetch(origin + "/reset").catch(() => {});
  response.sendStatus(502);
});
app.use(async (request, response) => {
  await sleep(1);
  response.sendStatus(404);
});
process.on(${JSON.stringify(MARKUP)}, async () => await sleep(1));

let origin;
const server = app.listen(0, "127.0.0.1", async function drive() {
  const { port } = server.address();
  origin = "http://127.0.0.1:" + port;
  const send = (path, options) => http.request({ host: "127.0.0.1", port, path, ...options }).on("error", () => {}).end();
  const ended = (request) => new Promise((done) => request.on("response", (body) => body.resume().on("end", done)));
  const hanging = (path) => new Promise((done) => { const request = send(path); arrived = () => done(request); });
  process.emit(${JSON.stringify(MARKUP)});
  const headers = { traceparent: "00-${TRACE_ID}-${PARENT_ID}-00", cookie: "${SECRET}" };
  await ended(send("/lists/1?key=${SECRET}", { headers }));
  await ended(send("/lists/2", { headers: { traceparent: "00-${"0".repeat(32)}-${PARENT_ID}-01" } }));
  await ended(send("/proxy"));
  await ended(send(${JSON.stringify(`/${MARKUP}`)}, { method: "PURGE" }));
  await Promise.all([ended(await hanging("/victim")), ended(send("/crunch"))]);
  (await hanging("/stuck/60000")).destroy();
  await hanging("/stuck/70000");
  setTimeout(() => process.exit(), 100);
});
`;

/** The first line of the server that holds the text. */
export const lineWith = (text: string) => SERVER.split("\n").findIndex((line) => line.includes(text)) + 1;

export async function recordOddRequests() {
  const project = makeProject({ "package.json": '{ "name": "odd-server" }', "main.js": SERVER });
  project.link("express");
  const profile = await recordRun(project, ".tickflame", ["--requests"]);
  function kept(path: string) {
    const found = profile.requests!.kept.find((request) => request.path === path);
    if (!found) throw new Error(`No ${path} among ${profile.requests!.kept.map((request) => request.path)}`);
    return found;
  }
  return { project, profile, kept };
}
