// Keeps the loader's notes of each file until the samples are saved.
import { type LoadMark, LOADS, type LoadsRecord, type LoadStep } from "@tickflame/profile/journal";
import type { LoadNotes, ScriptNote } from "../api.ts";
import type { Origins } from "./origins.ts";
import type { Scripts } from "./scripts.ts";
import type { SourceHost } from "./time-source.ts";

/** Some 30,000 files. */
const MOST_MARKS = 100_000;

export class Loads implements LoadNotes {
  readonly #host: SourceHost;
  readonly #scripts: Scripts;
  readonly #origins: Origins;
  readonly #originUs: number;
  readonly #betweenFiles: () => void;
  readonly #unsaved: LoadMark[] = [];
  #count = 0;
  #beganUs = 0;
  #poll: (() => void) | undefined;

  constructor(host: SourceHost, scripts: Scripts, origins: Origins, originUs: number, betweenFiles: () => void) {
    this.#host = host;
    this.#scripts = scripts;
    this.#origins = origins;
    this.#originUs = originUs;
    this.#betweenFiles = betweenFiles;
  }

  begin(): void {
    this.#beganUs = this.#host.readUs();
  }

  note(step: LoadStep, file: string, importer: string = "", size: number = 0, monotonicUs?: number): void {
    if (++this.#count > MOST_MARKS) return;
    const ownUs = step === "require" || step === "import" ? this.#beganUs : this.#host.readUs();
    const timeUs = Math.round(monotonicUs === undefined ? ownUs : monotonicUs - this.#originUs);
    this.#unsaved.push([timeUs, this.#count === MOST_MARKS ? "full" : step, file, importer, size]);
    if (monotonicUs === undefined && (step === "done" || step === "read")) this.#betweenFiles();
  }

  beforeSaving(poll: () => void): void {
    this.#poll = poll;
  }

  noteScript(filename: string, note: ScriptNote): void {
    this.#origins.note(filename, note);
  }

  askForText(textOf: (filename: string) => string | undefined): void {
    this.#origins.askForText(textOf);
  }

  save(): void {
    this.#poll?.();
    if (this.#unsaved.length === 0) return;
    // An interrupt may have come inside `note`, which then still has the right array.
    const marks = this.#unsaved
      .splice(0)
      .map(([timeUs, step, file, importer, size]): LoadMark => [
        timeUs,
        step,
        this.#scripts.nameOf(file),
        this.#scripts.nameOf(importer),
        size,
      ]);
    this.#host.append(LOADS, JSON.stringify({ marks } satisfies LoadsRecord));
  }
}
