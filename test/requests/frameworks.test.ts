import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { checkRecording } from "../support/check-trace.ts";
import { findPostgres, NO_POSTGRES, startPostgres } from "../support/postgres.ts";
import { makeProject } from "../support/project.ts";
import { lineFinder, requestFixture, routeCounts } from "../support/requests.ts";

const source = requestFixture("database-server.mjs");
const lineOf = lineFinder(source);
const isSkipped = !findPostgres() && !process.env.CI;
if (isSkipped) process.stderr.write(`Skipped the tests of frameworks: ${NO_POSTGRES}.\n`);

describe.skipIf(isSkipped)("with 50 clients and a PostgreSQL pool", () => {
  let postgres: Awaited<ReturnType<typeof startPostgres>>;
  beforeAll(async () => void (postgres = await startPostgres()));
  afterAll(() => postgres?.stop());

  async function serve(framework: string) {
    const project = makeProject({ "server.mjs": source, "load.mjs": requestFixture("database-load.mjs") });
    project.link(framework, "@koa/router", "pg", "autocannon");
    const command = ["run", "--requests", "--on-port", "node load.mjs", "--", "node", "server.mjs", framework];
    const { status, stderr } = await project.tickflame(command, { env: postgres.env });
    expect(status, stderr).toBe(0);
    const profile = checkRecording(project.path(".tickflame"));

    const clients = Array.from({ length: 50 }, (_, client) => [`POST /client${client}/:pool/:client`, 3]);
    expect(routeCounts(profile)).toEqual({ ...Object.fromEntries(clients), "GET /timed/:name": 150 });
    const posts = profile.requests!.kept.filter(({ method }) => method === "POST");
    expect(posts).toHaveLength(150);
    for (const { path, waitTotals } of posts) {
      const counts = ["pool", "client"].map((mark) => waitTotals.find(({ line }) => line === lineOf(mark))?.count);
      expect(counts, path).toEqual(path.split("/").slice(2).map(Number));
    }
    const ours = profile.requests!.routes.find(({ method }) => method === "GET")!;
    const { latency } = JSON.parse(project.read("autocannon.json"));
    return Math.max(Math.abs(ours.p50Ms! / latency.p50 - 1), Math.abs(ours.p99Ms! / latency.p99 - 1));
  }

  test.for(["express", "fastify", "koa"])(
    "%s: each wait is its own request's, and the times are the load tool's",
    async (name) => {
      // The load tool also counts its own turns and the system's queue, which a busy machine makes long.
      let error = Infinity;
      for (let attempt = 0; attempt < 3 && error > 0.1; attempt++) error = await serve(name);
      expect(error).toBeLessThanOrEqual(0.1);
    },
  );
});
