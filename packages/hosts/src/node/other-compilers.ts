// A program may replace `_compile`, or one of `require.extensions`, with something that never calls ours.
import { extname } from "node:path";
import type { Loader } from "../loader/loader.ts";
import { type CommonJsModule, modules } from "../loader/node-internals.ts";
import { SCRIPT_FILE } from "../loader/probed-text.ts";

const PROBLEM = "The program replaced Module.prototype._compile or require.extensions with a compiler of its own.";
const ADVICE = "Run it without that compiler, or build it with tickflame instrument.";

export interface OtherCompilers {
  /** Call it with each file that `require` has found. */
  watchFor(filename: string): void;
  /** Notes that the file has reached a hook of ours. True if it was being required, and hadn't yet. */
  take(filename: string): boolean;
}

/** Call it once our own hooks are in place. Until another compiler is too, it adds no frame to the program's stacks. */
export function watchOtherCompilers({ rewriter, log, instruments }: Loader): OtherCompilers {
  const { _compile } = modules.prototype;
  const extensions = { ...modules._extensions };
  const loading = new Set<string>();
  let isWatching = false;

  function watchLoads(): void {
    isWatching = true;
    const original = modules.prototype.load;
    Reflect.set(modules.prototype, "load", function load(this: CommonJsModule, filename: string): unknown {
      loading.add(filename);
      let isUnseen: boolean;
      let result: unknown;
      try {
        result = original.call(this, filename);
      } finally {
        isUnseen = loading.delete(filename);
      }
      if (isUnseen && SCRIPT_FILE.test(filename) && rewriter.hasFunctions(filename)) {
        log.lost({ problem: PROBLEM, advice: ADVICE, file: rewriter.nameOf(filename) });
      }
      return result;
    });
  }

  return {
    watchFor(filename) {
      if (isWatching || !instruments || !SCRIPT_FILE.test(filename)) return;
      const isOurs = (extension: string): boolean => modules._extensions[extension] === extensions[extension];
      if (modules.prototype._compile !== _compile || !isOurs(".js") || !isOurs(extname(filename))) watchLoads();
    },
    take: (filename) => loading.delete(filename),
  };
}
