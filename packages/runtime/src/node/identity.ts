import { hostname } from "node:os";
import path from "node:path";
import workerThreads from "node:worker_threads";
import type { ThreadRecord } from "@tickflame/profile/journal/format";
import type { Realm } from "./realm.ts";

/** The least step that the exact clock shows, which is mostly the time that a reading takes. */
function measureResolutionUs(readUs: () => number): number {
  let leastUs = Infinity;
  for (let steps = 0, last = readUs(), tries = 0; steps < 20 && tries < 100_000; tries++) {
    const now = readUs();
    if (now === last) continue;
    leastUs = Math.min(leastUs, now - last);
    last = now;
    steps++;
  }
  return Number.isFinite(leastUs) ? Number(leastUs.toPrecision(2)) : 1000;
}

export function describeThread(realm: Realm, startUs: number, readUs: () => number): ThreadRecord {
  const { isMainThread, threadId } = workerThreads;
  const script = process.argv[1] === undefined ? "" : path.basename(process.argv[1]);
  const givenName = (workerThreads as { threadName?: string }).threadName;
  const workerName = givenName && givenName !== "WorkerThread" ? givenName : script;
  return {
    host: hostname(),
    pid: process.pid,
    threadId,
    processName: isMainThread ? script || "node" : "node",
    threadName: isMainThread ? "main" : `worker ${threadId}${workerName && ` (${workerName})`}`,
    originUs: realm.originUs,
    wallOriginMs: realm.wallOriginMs,
    startUs,
    exactResolutionUs: measureResolutionUs(readUs),
  };
}
