import { note } from "./print.ts";

const QUIET_MS = 1000;
const REDRAW_MS = 100;
/** A log gets a line now and then, where a terminal gets one line that is redrawn. */
const LOG_MS = 2000;

export interface Progress {
  /** @param atOnce The job is known to be long, and may not report again for a while. */
  show(text: string, atOnce?: boolean): void;
  /** Call it before printing anything else. */
  clear(): void;
}

/** Shows nothing for a job that is over quickly. */
export function startProgress(): Progress {
  let dueMs = Date.now() + QUIET_MS;
  let isDrawn = false;
  return {
    show(text, atOnce) {
      if (Date.now() < dueMs && !atOnce) return;
      isDrawn = process.stderr.isTTY;
      dueMs = Date.now() + (isDrawn ? REDRAW_MS : LOG_MS);
      if (isDrawn) process.stderr.write(`\rtickflame: ${text}\x1b[K`);
      else note(text);
    },
    clear() {
      if (isDrawn) process.stderr.write("\r\x1b[K");
      isDrawn = false;
    },
  };
}
