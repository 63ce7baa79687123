import { printable } from "@tickflame/profile";

function quote(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  if (process.platform === "win32") return `"${word.replaceAll('"', '""')}"`;
  if (printable(word) === word) return `'${word.replaceAll("'", "'\\''")}'`;
  return `$'${printable(word.replace(/['\\]/g, "\\$&"))}'`;
}

/** One printable line that a shell reads back as these words. */
export function shellWords(words: string[]): string {
  return words.map(quote).join(" ");
}
