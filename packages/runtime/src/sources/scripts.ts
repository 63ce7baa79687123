// Names the scripts that V8 speaks of.
import path from "node:path";
import { fileURLToPath } from "node:url";
import { OWN_SCRIPT, RECORDER_SCRIPT } from "@tickflame/profile/journal";

/** Where the runtime says that its embedded parts are. */
const EMBEDDED = "tickflame/dist/runtime/";
const COPIED_RUNTIME = /[\\/]tickflame-runtime[\\/]runtime\.[cm]js$/;
/** `vm` and `eval` can make any number of scripts. */
const MOST_KEPT = 20_000;

export interface Scripts {
  /** As in `SampledFrame`. */
  nameOf(url: string): string;
}

/** The profiler gives a path as a URL, and a stack trace may not. A reloaded module differs only in its query. */
export function pathOf(url: string): string | undefined {
  try {
    return url.startsWith("file:") ? fileURLToPath(url) : path.isAbsolute(url) ? url : undefined;
  } catch {
    // `vm` lets a script have any name.
    return undefined;
  }
}

/** Node's own `path.relative` calls the program's `path.resolve`. Both paths are absolute. */
export function fromRoot(root: string, file: string): string {
  const [from, to] = [root, path.normalize(file)].map((each) => each.split(path.sep).filter((name) => name !== ""));
  let shared = 0;
  while (shared < from.length && from[shared] === to[shared]) shared++;
  return [...from.slice(shared).map(() => ".."), ...to.slice(shared)].join("/");
}

/** `ownFolder` holds the loader and the other hosts. */
export function nameScripts(root: string, ownFolder: string | undefined): Scripts {
  const known = new Map<string, string>();
  function describe(url: string): string {
    if (url.startsWith(EMBEDDED)) return url.endsWith("/session.cjs") ? OWN_SCRIPT : RECORDER_SCRIPT;
    const file = pathOf(url);
    if (file === undefined) return url.startsWith("data:") ? "data:" : url;
    if ((ownFolder && file.startsWith(ownFolder + path.sep)) || COPIED_RUNTIME.test(file)) return OWN_SCRIPT;
    return fromRoot(root, file);
  }
  return {
    nameOf(url) {
      if (known.size > MOST_KEPT) known.clear();
      return known.get(url) ?? known.set(url, describe(url)).get(url)!;
    },
  };
}
