// The Markdown table that the matrix prints, and docs/toolchains.md carries.
import type { Result } from "./attempt.ts";

export interface Line {
  title: string;
  oldest?: Result;
  newest?: Result;
}

function cellOf(result: Result | undefined): string {
  if (!result) return "";
  const { versions, node, verdict, reason } = result;
  const tried = [...versions, ...(node ? [`Node ${parseInt(node)}`] : [])].join(", ");
  if (verdict === "passed") return tried;
  return verdict === "failed" ? `**Failed:** ${tried}` : `**Not run:** ${tried}. ${reason}`;
}

export function tableOf(lines: Line[]): string {
  const rows = lines.map(({ title, oldest, newest }) => [title, cellOf(oldest), cellOf(newest)]);
  return [["Tool", "Passes on the oldest", "Passes on the newest"], ["---", "---", "---"], ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`)
    .join("\n");
}
