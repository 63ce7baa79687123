import type { ClassRecord } from "../journal/format.ts";
import { ALLOCATION_ROWS, PATH_ROWS } from "../journal/rows.ts";
import type { AllocatedClass, AllocationStack } from "../model/profile.ts";
import { type Journal, rowsOf, tableOf } from "./read-journal.ts";
import type { Site, ThreadNames } from "./thread-names.ts";

const DEFAULT_MAX_DEPTH = 256;

interface Declaration {
  key: string;
  file: string;
  line: number;
}

function declarationsByName(journal: Journal): Map<string, Declaration[]> {
  const declarations = new Map<string, Declaration[]>();
  for (const { key, table } of journal.names) {
    for (const [file, name, line] of table.classes ?? []) {
      const sameName = declarations.get(name) ?? [];
      sameName.push({ key, file: table.files[file], line });
      declarations.set(name, sameName);
    }
  }
  return declarations;
}

/** Of several classes with its name: the one whose probes are in its text, else the one beside its `new`. */
function declarationOf(record: ClassRecord, sameName: Declaration[], site: Site): Declaration | undefined {
  if (record.builtin) return undefined;
  const possible = record.key ? sameName.filter(({ key }) => key === record.key) : sameName;
  if (possible.every(({ file }) => file === possible[0].file)) return possible[0];
  return possible.find(({ file }) => file === site.file);
}

function stackOf(
  names: ThreadNames,
  node: number,
  site: Site,
  maxDepth: number,
): Pick<AllocationStack, "frames" | "cut"> {
  const { width, at } = PATH_ROWS;
  const paths = tableOf(names.journal, PATH_ROWS);
  const frames = node < 0 ? [names.functionId(site.owner)] : [];
  let above = node;
  for (; above > 0 && frames.length < maxDepth; above = paths[above * width + at.parentNode]) {
    frames.push(names.functionId(paths[above * width + at.functionId]));
  }
  return { frames: frames.filter((id) => id >= 0), cut: above !== 0 };
}

export function sumAllocations(threads: ThreadNames[], maxDepth: number = DEFAULT_MAX_DEPTH): AllocatedClass[] {
  const classes = new Map<string, AllocatedClass>();
  const stacks = new Map<string, AllocationStack>();
  for (const [thread, names] of threads.entries()) {
    const rows = rowsOf(names.journal, ALLOCATION_ROWS);
    if (rows.length === 0) continue;
    const declarations = declarationsByName(names.journal);
    const records = new Map(names.journal.classes.map((record) => [record.id, record]));
    const keys = new Map<number, string>();
    for (const { pathNode: node, siteId, classId, objects: count } of rows) {
      const [site, record] = [names.site(siteId), records.get(classId)];
      if (!site || !record || count === 0) continue;
      if (!keys.has(record.id)) {
        const { file = null, line = null } = declarationOf(record, declarations.get(record.name) ?? [], site) ?? {};
        const key = JSON.stringify([record.name, file, line]);
        keys.set(record.id, key);
        if (!classes.has(key)) classes.set(key, { name: record.name, file, line, count: 0, stacks: [] });
      }
      const key = keys.get(record.id) as string;
      const sum = classes.get(key) as AllocatedClass;
      const { frames, cut } = stackOf(names, node, site, maxDepth);
      const { file, line, column } = site;
      // Stacks that differ only beyond the cut are one.
      const stackKey = `${key} ${thread} ${cut} ${line} ${column} ${frames} ${file}`;
      const stack = stacks.get(stackKey) ?? { count: 0, thread, frames, cut, site: { file, line, column } };
      if (stack.count === 0) sum.stacks.push(stack);
      stacks.set(stackKey, stack);
      stack.count += count;
      sum.count += count;
    }
  }
  const mostFirst = (a: { count: number }, b: { count: number }): number => b.count - a.count;
  for (const sum of classes.values()) sum.stacks.sort(mostFirst);
  return [...classes.values()].sort(mostFirst);
}
