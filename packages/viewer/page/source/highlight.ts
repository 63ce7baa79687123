import jsTokens, { type Token } from "js-tokens";
import type { CallSite } from "../../src/page-data.ts";

export interface Piece {
  text: string;
  /** A class name, or empty for plain text. */
  style: string;
  site?: CallSite;
}

const KEYWORDS = new Set(
  `abstract as async await break case catch class const continue debugger declare default delete do else enum export
  extends finally for from function if implements import in instanceof interface let namespace new of private protected
  public readonly return satisfies static super switch this throw try typeof using var void while yield`.split(/\s+/),
);
const CONSTANTS = new Set(["true", "false", "null", "undefined"]);

function styleOf({ type, value }: Token, previous: string): string {
  if (type.endsWith("Comment")) return "comment";
  if (type === "NumericLiteral") return "constant";
  if (type.endsWith("Literal") || type.includes("Template")) return "string";
  if (type !== "IdentifierName" || previous === ".") return "";
  return KEYWORDS.has(value) ? "keyword" : CONSTANTS.has(value) ? "constant" : "";
}

/** Splits each line into styled pieces. The first line must not start inside a comment or a template. */
export function highlight(lines: string[]): Piece[][] {
  const pieces: Piece[][] = [[]];
  let previous = "";
  for (const token of jsTokens(lines.join("\n"))) {
    const style = styleOf(token, previous);
    token.value.split("\n").forEach((text, index) => {
      if (index > 0) pieces.push([]);
      const last = pieces.at(-1)!.at(-1);
      if (last?.style === style) last.text += text;
      else pieces.at(-1)!.push({ text, style });
    });
    previous = token.value;
  }
  return pieces;
}

/** Cuts pieces at the edges of call sites. Where sites overlap, a polymorphic one wins, and then the shortest. */
export function markSites(pieces: Piece[], sites: CallSite[], firstColumn: number): Piece[] {
  if (sites.length === 0) return pieces;
  const ranked = sites.toSorted((a, b) => Number(b.polymorphic) - Number(a.polymorphic) || a.length - b.length);
  const edges = sites.flatMap(({ column, length }) => [column, column + length]).sort((a, b) => a - b);
  let past = firstColumn;
  return pieces.flatMap(({ text, style }) => {
    const first = past;
    past += text.length;
    const cuts = [first, ...new Set(edges.filter((edge) => edge > first && edge < past)), past];
    return cuts.slice(0, -1).map((cut, index) => ({
      text: text.slice(cut - first, cuts[index + 1] - first),
      style,
      site: ranked.find(({ column, length }) => column <= cut && cut < column + length),
    }));
  });
}
