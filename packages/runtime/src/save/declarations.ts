// The journal's records that give names to things.
import * as format from "@tickflame/profile/journal";
import type { Sink } from "../record/runtime.ts";
import { prefixOfKey } from "@tickflame/profile/model";

export interface Declarations extends Pick<Sink, "saveNames" | "saveMark"> {
  saveClass(id: number, name: string, source: string): void;
}

export function declarations(append: (type: number, json: string) => void): Declarations {
  const keys: string[] = [];
  return {
    saveNames(firstFunction, firstSite, key, settings, table) {
      if (settings.allocations) keys.push(key);
      // The copy has this realm's prototypes, so on Node no `toJSON` of the program's applies to it.
      const allocations = settings.allocations && Array.from(settings.allocations);
      const head = JSON.stringify({ firstFunction, firstSite, key, settings: { ...settings, allocations } });
      append(format.NAMES, `${head.slice(0, -1)},"table":${table}}`);
    },
    saveMark: (name, timeUs) => append(format.MARK, JSON.stringify({ name, timeUs } satisfies format.MarkRecord)),
    saveClass(id, name, source) {
      const key = keys.find((known) => source.includes(prefixOfKey(known)));
      const record: format.ClassRecord = { id, name, builtin: /\{\s*\[native code\]\s*\}$/.test(source), key };
      append(format.CLASS, JSON.stringify(record));
    },
  };
}
