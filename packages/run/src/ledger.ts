// `ledger.log`: the journals that a run should have, and what it is known to lack. Any process appends a line of JSON.
import fs from "node:fs";
import path from "node:path";
import { countOf } from "@tickflame/profile/model";
import { readBytes, readOpenFile, writeAll } from "./files.ts";

// Taken before the program can mock them.
const { closeSync, existsSync, fstatSync, openSync, statSync } = fs;

export const LEDGER_FILE = "ledger.log";
const MOST_NAMED = 5;

/** Something that ran and is not in the recording, which is therefore not complete. Both texts are sentences. */
export interface Loss {
  problem: string;
  advice: string;
  /** From the root. Files that were lost in the same way share one warning. */
  file?: string;
}

type Entry = Loss | { journal: string };

/** It keeps the file open, so it outlives the deletion of the folder and the loss of the right to open it. */
export class Ledger {
  readonly #file: string;
  #descriptor: number | undefined;

  constructor(runPath: string) {
    this.#file = path.join(runPath, LEDGER_FILE);
  }

  /** Opens the file. If the one that it had has been deleted, that one's lines go into the new one. */
  open(): void {
    const old = this.#descriptor;
    if (old !== undefined && statSync(this.#file, { throwIfNoEntry: false })?.ino === fstatSync(old).ino) return;
    const fresh = openSync(this.#file, "a+");
    try {
      const known = new Set(old === undefined ? [] : linesOf(readOpenFile(fresh)));
      const lines = old === undefined ? [] : linesOf(readOpenFile(old)).filter((line) => !known.has(line));
      writeLines(fresh, lines);
    } catch (error) {
      closeSync(fresh);
      throw error;
    }
    this.#descriptor = fresh;
    if (old !== undefined) closeSync(old);
  }

  add(entry: Entry): void {
    try {
      this.open();
    } catch (error) {
      if (this.#descriptor === undefined) throw error;
    }
    // With no prototype, no `toJSON` of the program's applies.
    writeLines(this.#descriptor!, [JSON.stringify({ __proto__: null, ...entry })]);
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }
}

/** A line starts with its break, so one that a full disk cut short spoils no other. */
function writeLines(descriptor: number, lines: string[]): void {
  writeAll(descriptor, new TextEncoder().encode(lines.map((line) => `\n${line}`).join("")));
}

const linesOf = (bytes: Uint8Array): string[] => new TextDecoder().decode(bytes).split("\n").filter(Boolean);

export function addToLedger(runPath: string, ...entries: Entry[]): void {
  const ledger = new Ledger(runPath);
  try {
    for (const entry of entries) ledger.add(entry);
  } finally {
    ledger.close();
  }
}

function readEntries(runPath: string): Entry[] {
  const file = path.join(runPath, LEDGER_FILE);
  return [...new Set(existsSync(file) ? linesOf(readBytes(file)) : [])].flatMap((line) => {
    try {
      return [{ ...JSON.parse(line) }];
    } catch {
      return [];
    }
  });
}

/** What the run lacks, with the journals that have gone. */
export function readLosses(runPath: string): Loss[] {
  const entries = readEntries(runPath);
  const losses = entries.filter((entry) => "problem" in entry);
  const gone = entries.filter((entry) => "journal" in entry && !existsSync(path.join(runPath, `${entry.journal}`)));
  if (gone.length === 0) return losses;
  const problem = `The files of ${countOf(gone.length, "thread")} were deleted from ${runPath}, so what ran there is missing.`;
  return [...losses, { problem, advice: "Choose a folder that the program doesn't clean, with --out." }];
}

/** A warning for each way in which something was lost. */
export function describeLosses(losses: Loss[]): string[] {
  const groups = new Map<string, Set<string>>();
  for (const { problem, advice, file } of losses) {
    const text = `${problem} ${advice}`.trim();
    const files = groups.get(text) ?? groups.set(text, new Set()).get(text)!;
    if (file !== undefined) files.add(file);
  }
  return [...groups].map(([text, files]) => {
    const named = [...files].slice(0, MOST_NAMED).join(", ");
    const more = files.size > MOST_NAMED ? ` and ${files.size - MOST_NAMED} more, listed in ${LEDGER_FILE},` : "";
    return files.size > 0 ? `${named}${more} ran without probes. ${text}` : text;
  });
}
