import type { Recording } from "./recording.ts";

/** Matches when every word of the query is somewhere in the text, in any case. Null for an empty query. */
export function parseQuery(query: string): ((text: string) => boolean) | null {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return null;
  return (text) => {
    const lower = text.toLowerCase();
    return words.every((word) => lower.includes(word));
  };
}

/** The brackets let a search name one package, and not every path that holds its name. */
export function packageQuery(name: string): string {
  return `[${name}]`;
}

export function searchedText({ allCode, packages, sampled }: Recording, id: number): string {
  const code = allCode[id];
  const label = ("label" in code && code.label) || "";
  return `${code.file}|${code.name} ${label}${sampled ? ` ${packageQuery(packages[id])}` : ""}`;
}
