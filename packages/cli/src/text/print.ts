import { printable } from "@tickflame/profile";

let watchingStdout = false;
let printedJson = false;

/** Writes a result to stdout. A reader that leaves early, as `head` does, is not an error. */
export function printBytes(chunk: string | Uint8Array): void {
  if (!watchingStdout) {
    watchingStdout = true;
    process.stdout.on("error", (error: NodeJS.ErrnoException) => {
      if (error.code !== "EPIPE") throw error;
    });
  }
  process.stdout.write(chunk);
}

export function print(text: string): void {
  printBytes(`${text}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value));
  printedJson = true;
}

/** Does nothing after a result, so that stdout stays one value. */
export function printJsonError(message: string): void {
  if (!printedJson) printJson({ format: 1, error: { message } });
}

/** Writes one line of progress or advice to stderr. */
export function note(text: string): void {
  process.stderr.write(`tickflame: ${printable(text)}\n`);
}
