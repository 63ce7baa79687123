import { SourceError } from "./source-error.ts";

const MAX_SOURCE_CHARACTERS = 64 * 2 ** 20;

export function checkSize(code: string, file: string): void {
  if (code.length <= MAX_SOURCE_CHARACTERS) return;
  throw new SourceError(
    file,
    `${Math.ceil(code.length / 2 ** 20)} MB of source is over the limit of 64 MB. Split the file, or exclude it.`,
  );
}

export function tooDeep(file: string): SourceError {
  return new SourceError(file, "The code is nested too deeply to parse. Flatten it, or exclude the file.");
}
