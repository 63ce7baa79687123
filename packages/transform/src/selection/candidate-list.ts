// Not in this package's index, which the runtime loads: the runtime holds no third-party code.
import fs from "node:fs";
import type * as Encoding from "@exodus/bytes/encoding-lite.js";
import { messageOf, type PatternEntry, TickflameError } from "@tickflame/profile";

/**
 * The entries of a candidate list, or undefined if there is no such file.
 *
 * @param label How messages name the file.
 */
export function readCandidateList(file: string, label: string = file): PatternEntry[] | undefined {
  let bytes: Uint8Array;
  try {
    bytes = fs.readFileSync(file);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") return undefined;
    const reason = code === "EISDIR" ? "it is a folder. Name a file, such as its candidates.txt." : messageOf(error);
    throw new TickflameError(`Cannot read the candidate list ${label}: ${reason}`);
  }
  // Most runs have no list, and loading is a part of every run.
  const { legacyHookDecode }: typeof Encoding = require("@exodus/bytes/encoding-lite.js");
  return legacyHookDecode(bytes, "utf-8")
    .split(/\r\n?|\n/)
    .map((line, index) => ({ text: line.trim(), origin: `${label}:${index + 1}` }))
    .filter(({ text }) => text !== "" && !text.startsWith("#"));
}
