import path from "node:path";
import type { Item } from "./items.ts";
import { needsCompiling, stemOf } from "./layout.ts";
import type { Layout } from "./layout.ts";
import type { Entry, Manifest } from "./manifest.ts";
import { outputStamp, stampsHold } from "./stamps.ts";

export function isCurrent(item: Item, entry: Entry | undefined, out: string): boolean {
  return (
    entry?.madeFrom === item.madeFrom &&
    entry.source === item.source &&
    entry.written === outputStamp(out + path.sep + item.output) &&
    stampsHold(entry.result?.stamps)
  );
}

/**
 * Forgets how each output was made, unless it is still right. An output depends on which files its imports find,
 * and a compiled one also on the types in them, and in what they import in turn.
 */
export function forgetStale({ out, base }: Layout, manifest: Manifest, items: Map<string, Item>): void {
  const { entries } = manifest;
  const typesHold = stampsHold(manifest.typeStamps);
  if (!typesHold) manifest.typeStamps = {};
  const [movedStems, editedStems] = [new Set<string>(), new Set<string>()];

  for (const item of items.values()) {
    const entry = entries.get(item.output);
    if (isCurrent(item, entry, out) && (typesHold || !needsCompiling(item.source ?? ""))) continue;
    if (entry) entry.madeFrom = undefined;
    if (item.source) (entry?.source === item.source ? editedStems : movedStems).add(stemOf(base, item.source));
  }
  for (const [output, { source, carried }] of entries) {
    if (source && !carried && items.get(output)?.source !== source) movedStems.add(stemOf(base, source));
  }
  if (movedStems.size + editedStems.size === 0) return;

  const users = new Map<string, Entry[]>();
  for (const entry of entries.values()) {
    for (const stem of entry.result?.uses ?? []) {
      if (users.has(stem)) users.get(stem)?.push(entry);
      else users.set(stem, [entry]);
    }
  }
  const changedStems = new Set([...movedStems, ...editedStems]);
  // The loop also visits the stems that it adds.
  for (const stem of changedStems) {
    for (const user of users.get(stem) ?? []) {
      const isCompiled = needsCompiling(user.source ?? "");
      if (isCompiled || movedStems.has(stem)) user.madeFrom = undefined;
      if (isCompiled) changedStems.add(stemOf(base, user.source as string));
    }
  }
}
