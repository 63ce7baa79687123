// The runtime's behaviour on any platform. A `Sink` stores what it records.
import { MARK_LIMIT } from "@tickflame/profile/journal";
import type { RecordingSettings } from "@tickflame/profile/model";
import type { Runtime } from "../api.ts";
import { LIMITS } from "../memory.ts";
import { switchClass, traceByName, tracing } from "./allocations.ts";
import { clock, readUs, setPaused, untimed } from "./clock.ts";
import { addFile, chooseClock, compileProbes, findProbes, initialize } from "./files.ts";
import { words } from "./state.ts";

export interface Sink {
  /** Called before anything is saved, and perhaps again. Until then the runtime leaves no trace. */
  start(): void;
  /** `table` is JSON. */
  saveNames(firstFunction: number, firstSite: number, key: string, settings: RecordingSettings, table: string): void;
  saveMark(name: string, timeUs: number): void;
  flush(): void;
  warn(text: string): void;
}

const MAX_MARKS = 50_000;
const MAX_MARK_LENGTH = 200;

/** `platform` and `tracing.lookups` must be filled in first. */
export function makeRuntime(sink: Sink): Runtime & Pick<Sink, "start"> {
  const toText = String;
  const cut: (text: string, from: number, to: number) => string = Function.prototype.call.bind(String.prototype.slice);
  /** Marks made before any instrumented file has loaded. Undefined once one has. */
  let earlyMarks: { name: string; timeUs: number }[] | undefined = [];
  let markCount = 0;
  let clockChosen = false;
  let warned = false;

  function mark(name: unknown): void {
    if (++markCount > MAX_MARKS) {
      words[LIMITS] |= MARK_LIMIT;
      return;
    }
    const text = cut(typeof name === "object" && name !== null ? "(an object)" : toText(name), 0, MAX_MARK_LENGTH);
    const timeUs = readUs();
    if (earlyMarks) earlyMarks[earlyMarks.length] = { name: text, timeUs };
    else untimed(() => sink.saveMark(text, timeUs));
  }

  function start(): void {
    sink.start();
    const marks = earlyMarks ?? [];
    earlyMarks = undefined;
    for (let index = 0; index < marks.length; index++) sink.saveMark(marks[index].name, marks[index].timeUs);
  }

  initialize();
  return {
    register1(...file) {
      // Not by position, which would call the program's own iterator of arrays.
      const { 0: key, 3: table, 4: settings } = file;
      return (
        findProbes(`${key} ${settings.mode}`) ??
        untimed(() => {
          start();
          if (!clockChosen) {
            compileProbes();
            chooseClock(settings);
          }
          clockChosen = true;
          if (settings.allocations) traceByName(settings.allocations);
          return addFile(`${key} ${settings.mode}`, file, (firstFunction, firstSite) =>
            sink.saveNames(firstFunction, firstSite, key, settings, table),
          );
        })
      );
    },
    start,
    untimed1: untimed,
    pause() {
      if (!clock.paused) setPaused(true);
    },
    resume() {
      if (clock.paused) setPaused(false);
    },
    mark,
    flush() {
      if (!earlyMarks) untimed(sink.flush);
    },
    traceAllocations(constructor, on = true) {
      const isClass = switchClass(constructor, !!on);
      if (warned || (isClass && tracing.built)) return;
      warned = true;
      sink.warn(
        isClass
          ? "traceAllocations() does nothing without --allocations"
          : "traceAllocations() takes a class or a constructor",
      );
    },
  };
}
