import path from "node:path";
import workerThreads from "node:worker_threads";
import type { ThreadRecord } from "@tickflame/profile/journal";
import { identifyProcess } from "@tickflame/run";
import { measureResolutionUs } from "../resolution.ts";
import { isDenoWebWorker, otherRuntime } from "./other-runtimes.ts";
import type { Realm } from "./realm.ts";

export function describeThread(realm: Realm, startUs: number, readUs: () => number): ThreadRecord {
  const { isMainThread, threadId } = workerThreads;
  const script = process.argv[1] === undefined ? "" : path.basename(process.argv[1]);
  const givenName = (workerThreads as { threadName?: string }).threadName;
  const workerName = givenName && givenName !== "WorkerThread" ? givenName : script;
  const firstName = isDenoWebWorker(realm.programGlobal) ? "web worker" : "main";
  return {
    ...identifyProcess(process.pid),
    threadId,
    processName: isMainThread ? script || "node" : "node",
    threadName: isMainThread ? firstName : `worker ${threadId}${workerName && ` (${workerName})`}`,
    runtime: otherRuntime,
    originUs: realm.originUs,
    wallOriginMs: realm.wallOriginMs,
    startUs,
    exactResolutionUs: measureResolutionUs(readUs),
  };
}
