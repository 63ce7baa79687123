// Which line made a copy. Each is saved once, and a copy's event has its number.
import { COPY_SITE, type CopySiteRecord } from "@tickflame/profile/journal";
import { callSites, type Places } from "./places.ts";
import type { SourceHost } from "./time-source.ts";

type Callee = (...args: never[]) => unknown;

/** Of a dependency that sends for the program. */
const MOST_FRAMES = 30;
const MOST_SITES = 10_000;

const scriptOf = (site: NodeJS.CallSite): string => site.getFileName() || site.getScriptNameOrSourceURL() || "";
const isOwn = (site: NodeJS.CallSite): boolean =>
  !site.isAsync() && !/^$|^node:|[\\/]node_modules[\\/]/.test(scriptOf(site));

/** Makes a function that gives the number of the line which called `callee`, or 0. `caller` is that frame. */
export function copySiteNamer(
  host: Pick<SourceHost, "append">,
  placesOf: () => Places | undefined,
): (caller: NodeJS.CallSite | undefined, callee: Callee) => number {
  const ids = new Map<string, number>();
  return (caller, callee) => {
    const site = caller && isOwn(caller) ? caller : callSites(MOST_FRAMES, callee).find(isOwn);
    if (!site) return 0;
    const [script, line, column] = [scriptOf(site), site.getLineNumber() ?? 0, site.getColumnNumber() ?? 0];
    const key = `${line} ${column} ${script}`;
    if (ids.has(key) || ids.size === MOST_SITES) return ids.get(key) ?? 0;
    const record: CopySiteRecord = {
      id: ids.size + 1,
      scriptName: script.replace(/^.*[\\/]/, ""),
      line,
      functionLine: site.getEnclosingLineNumber() ?? 0,
      original: placesOf()?.findOriginal(script, line, column),
    };
    host.append(COPY_SITE, JSON.stringify(record));
    ids.set(key, record.id);
    return record.id;
  };
}
