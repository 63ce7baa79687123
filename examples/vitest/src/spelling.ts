import { loadWords } from "./dictionary";

function least(a: number, b: number, c: number): number {
  return Math.min(a, b, c);
}

export function editDistance(from: string, to: string): number {
  let row = [...Array(to.length + 1).keys()];
  for (let i = 0; i < from.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < to.length; j++) next.push(least(next[j] + 1, row[j + 1] + 1, row[j] + +(from[i] !== to[j])));
    row = next;
  }
  return row[to.length];
}

export function suggest(typed: string): string | undefined {
  return loadWords().find((word) => editDistance(typed, word) <= 1);
}

export async function suggestAfterPause(typed: string, pauseMs: number): Promise<string | undefined> {
  await new Promise((resolve) => setTimeout(resolve, pauseMs));
  return suggest(typed);
}
