import type { CopySiteRecord } from "../journal/format.ts";
import type { Copy } from "../model/profile.ts";
import { locationOf, type ThreadNames } from "./thread-names.ts";

/** A script's line is the source's only in JavaScript whose sender still starts on its own line. */
function placeOf(names: ThreadNames, site: CopySiteRecord | undefined, sender: number): Copy["site"] {
  if (!site || site.original) return site?.original ?? null;
  const record = sender < 0 ? undefined : names.recordOf(sender, "firstFunction");
  const fn = record && locationOf(record, sender - record.firstFunction);
  const isInPlace =
    fn?.line === site.functionLine && /\.[cm]?js$/.test(fn.file) && fn.file.split("/").at(-1) === site.scriptName;
  // A minifier puts all on one line, which may be the function's first.
  const isTelling = isInPlace && site.line <= fn.endLine && (site.line > fn.line || fn.endLine === fn.line);
  return isTelling ? { file: fn.file, line: site.line } : null;
}

/** Gives the line of a copy, from the ids that its event has. */
export function copySiteFinder(names: ThreadNames): (siteId: number, sender: number) => Copy["site"] {
  const sites = new Map(names.journal.copySites.map((site) => [site.id, site]));
  const found = new Map<string, Copy["site"]>();
  return (siteId, sender) => {
    const key = `${siteId} ${sender}`;
    if (!found.has(key)) found.set(key, placeOf(names, sites.get(siteId), sender));
    return found.get(key)!;
  };
}
