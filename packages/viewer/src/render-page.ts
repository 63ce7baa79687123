import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import {
  type Candidate,
  chooseCandidates,
  isMostlyOverhead,
  packageNamer,
  type Profile,
  withAsyncCallers,
} from "@tickflame/profile";
import { encodeColumns, encodeTrees } from "./columns.ts";
import { commandFromRoot } from "./command-line.ts";
import type { compareRuns } from "./compare.ts";
import { linkSpans } from "./link-spans.ts";
import {
  type CallSite,
  COLUMNS_BLOCK,
  COMPARED_BLOCK,
  PACKED_TYPE,
  type PageData,
  type PageThread,
  PROFILE_BLOCK,
  type ThreadColumns,
} from "./page-data.ts";
import { findPromiseCallbacks, type PromiseCallbacks } from "./promise-callbacks.ts";
import type { Sources } from "./read-sources.ts";
import { listCauses } from "./request-causes.ts";

export interface PageOptions {
  /** Holds the built `page.js` and `page.css`. */
  assetsFolder: string;
  /** Left out, the page holds no source. */
  sources?: Sources;
  sites?: CallSite[];
  /** Of an earlier run with this one. */
  compared?: ReturnType<typeof compareRuns>;
}

/** Smaller blocks stay as text, so that whoever mails a page can search it for what it gives away. */
const PACK_FROM_CHARACTERS = 256 * 1024;
/** Higher levels take several times as long, for a few percent. */
const GZIP_LEVEL = 4;
const REASONS: Record<Candidate["reason"], string> = {
  mean: "mean time",
  "self time": "self time",
  "long call": "longest call",
  "total time": "total time",
};
const ICON =
  "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16' fill='%23f2682c'%3E" +
  "%3Cpath d='M1 1h14v4H1zM1 6h5v4H1zM7 6h7v4H7zM7 11h4v4H7z'/%3E%3C/svg%3E";

/** It comes first, because a page that was cut short has lost the script at its end. */
const WATCHMAN =
  'const note=document.getElementById("note"),cut=note.textContent;note.textContent="Loading the profile…";' +
  'addEventListener("DOMContentLoaded",()=>{if(!document.getElementById("end"))note.textContent=cut})';
const CUT_SHORT = "This file was cut short, so the profile can't be shown. Download or copy it again.";

function packedBlock(id: string, content: Uint8Array | string): string {
  const base64 = gzipSync(content, { level: GZIP_LEVEL }).toString("base64");
  return `<script type="${PACKED_TYPE}" id="${id}">${base64}</script>`;
}

/** Users' text reaches the page only through here. With no `<` in it, it can't end the element or open a comment. */
function jsonBlock(id: string, value: unknown): string {
  const json = JSON.stringify(value);
  if (json.length >= PACK_FROM_CHARACTERS) return packedBlock(id, json);
  return `<script type="application/json" id="${id}">${json.replaceAll("<", "\\u003c")}</script>`;
}

function splitThreads(
  profile: Profile,
  callbacks: PromiseCallbacks,
): { threads: PageThread[]; columns: ThreadColumns[] } {
  const threads: PageThread[] = [];
  const columns: ThreadColumns[] = [];
  const acrossAwaits = withAsyncCallers(profile).threads;
  for (const [index, thread] of profile.threads.entries()) {
    const { processKey, pid, threadId, processName, threadName, startUs, endUs, complete, openStack } = thread;
    const timeline = thread.readWholeTimeline();
    const { slices, spans: _ended, openCalls: _open, ...events } = timeline;
    threads.push({
      processKey,
      pid,
      threadId,
      processName,
      threadName,
      startUs,
      endUs,
      complete,
      openStack,
      ...events,
    });
    const asyncPaths = acrossAwaits[index] === thread ? undefined : acrossAwaits[index].wholePaths;
    columns.push({
      paths: thread.wholePaths,
      asyncPaths,
      slices,
      spans: linkSpans(timeline, profile.functions, callbacks),
    });
  }
  return { threads, columns };
}

/** The whole page. Its content security policy lets only its own script run, and forbids every request. */
export function renderPage(profile: Profile, { assetsFolder, sources, sites = [], compared }: PageOptions): string {
  const { path: _path, root, ...facts } = profile;
  const texts = (sources?.found ?? []).map((source, index) => ({ ...source, block: `source-${index}` }));
  const shownFiles = new Set(texts.filter(({ change }) => change !== "moved").map(({ file }) => file));
  const inPlace = texts.filter(({ file }) => shownFiles.has(file));
  const { threads, columns } = splitThreads(profile, findPromiseCallbacks(profile.functions, inPlace));
  const packageOf = packageNamer(root);
  const data: PageData = {
    ...facts,
    waits: [...profile.waits, ...profile.topLevelWaits],
    command: commandFromRoot(profile),
    threads,
    candidates: chooseCandidates(profile).map(({ fn, reason, uncertain }) => ({
      functionId: fn.id,
      reason: REASONS[reason],
      uncertain,
    })),
    mostlyOverhead: profile.functions.filter(isMostlyOverhead).map((fn) => fn.id),
    functionPackages: profile.sampled ? profile.functions.map(({ file }) => packageOf(file)) : [],
    sources: sources ? [...texts.map(({ file, block, change }) => ({ file, block, change })), ...sources.absent] : null,
    sites: sites.filter((site) => shownFiles.has(site.file)),
    causes: listCauses(profile),
    comparison: compared?.comparison,
  };
  const [script, style] = ["page.js", "page.css"].map((name) => fs.readFileSync(path.join(assetsFolder, name), "utf8"));
  const hashes = [WATCHMAN, script].map((text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`);
  const policy = `default-src 'none'; script-src ${hashes.join(" ")}; style-src 'unsafe-inline'; img-src data:`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>tickflame</title>
<link rel="icon" href="${ICON}">
</head>
<body>
<noscript><style>#note{display:none}</style><p class="empty">This page needs JavaScript to show the profile.</p></noscript>
<div id="app"><p class="empty" id="note">${CUT_SHORT}</p></div>
<script>${WATCHMAN}</script>
<style>${style}</style>
${jsonBlock(PROFILE_BLOCK, data)}
${packedBlock(COLUMNS_BLOCK, encodeColumns(columns))}
${compared?.trees ? packedBlock(COMPARED_BLOCK, encodeTrees(compared.trees)) : ""}
${texts.map(({ block, text }) => jsonBlock(block, text)).join("\n")}
<script>${script}</script><template id="end"></template>
</body>
</html>
`;
}
