import fs from "node:fs";
import path from "node:path";
import type { KeptRequest, Profile } from "@tickflame/profile";
import { expect } from "vitest";
import { repo } from "./project.ts";

export const requestFixture = (name: string) => fs.readFileSync(path.join(repo, "fixtures/requests", name), "utf8");

/** Finds the line that ends in `// @name`. */
export const lineFinder = (source: string) => (name: string) => {
  const line = source.split("\n").findIndex((text) => text.endsWith(`// @${name}`)) + 1;
  expect(line, `@${name}`).toBeGreaterThan(0);
  return line;
};

export const durationMsOf = ({ startUs, endUs }: KeptRequest) => (endUs - startUs) / 1000;

export function keptAt(profile: Profile, requestPath: string) {
  const found = profile.requests!.kept.filter((request) => request.path === requestPath);
  expect(found, requestPath).toHaveLength(1);
  return found[0];
}

export const routeCounts = ({ requests }: Profile) =>
  Object.fromEntries(requests!.routes.map(({ method, route, count }) => [`${method} ${route}`, count]));

/** The start of a program that asks its own server. */
export const PRELUDE = `import http from "node:http";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
const listen = async (server) => (await once(server.listen(0, "127.0.0.1"), "listening"), server.address().port);
const agent = new http.Agent({ keepAlive: true });
const get = (port, path) => new Promise((resolve) => http.get({ host: "127.0.0.1", port, path, agent }, (answer) => answer.resume().on("end", resolve)));
`;
