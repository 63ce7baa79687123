import type { WriteStream } from "node:tty";
import { printable } from "@tickflame/profile";
import { eastAsianWidth } from "get-east-asian-width";

export interface Terminal {
  /** In columns. Infinity for a pipe or a file, so that nothing is cut from what a program reads. */
  width: number;
  color: boolean;
}

export type Style = "bold" | "dim" | "red" | "green" | "yellow";

const STYLE_CODES: Record<Style, number> = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 };
const ONE_COLUMN_EACH = /^[ -~\u00ae-\u02ff\u2500-\u257f…→≥]*$/;
let segmenter: Intl.Segmenter | undefined;

/** `COLUMNS` sets the width. `NO_COLOR` turns colour off, and `FORCE_COLOR` turns it on for a pipe. */
export function terminalOf(stream: Partial<WriteStream>, env: NodeJS.ProcessEnv = process.env): Terminal {
  const forced = env.FORCE_COLOR === undefined ? undefined : !["0", "false"].includes(env.FORCE_COLOR);
  const ownWidth = stream.isTTY ? stream.columns || 80 : Infinity;
  return {
    width: Number(env.COLUMNS) >= 1 ? Math.floor(Number(env.COLUMNS)) : ownWidth,
    color: !env.NO_COLOR && (forced ?? (stream.isTTY === true && env.TERM !== "dumb")),
  };
}

export function paint(text: string, style: Style | undefined, terminal: Terminal): string {
  return terminal.color && style && text ? `\x1b[${STYLE_CODES[style]}m${text}\x1b[0m` : text;
}

function graphemes(text: string): string[] {
  if (ONE_COLUMN_EACH.test(text)) return text.split("");
  // Made late, because loading its data would slow every command's start.
  segmenter ??= new Intl.Segmenter();
  return Array.from(segmenter.segment(text), ({ segment }) => segment);
}

function graphemeWidth(grapheme: string): number {
  if (/^[\p{Mark}\p{Default_Ignorable_Code_Point}]+$/u.test(grapheme)) return 0;
  if (/\p{Emoji}\ufe0f|\p{Regional_Indicator}/u.test(grapheme)) return 2;
  return eastAsianWidth(grapheme.codePointAt(0)!);
}

/** The columns that printable text takes. */
export function textWidth(text: string): number {
  if (ONE_COLUMN_EACH.test(text)) return text.length;
  return graphemes(text).reduce((width, grapheme) => width + graphemeWidth(grapheme), 0);
}

/** Fits printable text into `width` columns, with an ellipsis for what was cut from its start or its end. */
export function shorten(text: string, width: number, cut: "start" | "end"): string {
  if (textWidth(text) <= width) return text;
  const kept: string[] = [];
  let room = width - 1;
  for (const grapheme of cut === "end" ? graphemes(text) : graphemes(text).reverse()) {
    room -= graphemeWidth(grapheme);
    if (room < 0) break;
    kept.push(grapheme);
  }
  return cut === "end" ? `${kept.join("")}…` : `…${kept.reverse().join("")}`;
}

/** Breaks printable prose at spaces. A word that is wider than the terminal is broken too. */
export function wrap(text: string, { width }: Terminal): string {
  if (textWidth(text) <= width) return text;
  const lines = [""];
  for (const word of text.split(" ")) {
    const pieces = textWidth(word) > width ? graphemes(word) : [word];
    pieces.forEach((piece, index) => {
      const line = lines.at(-1)!;
      const longer = line && index === 0 ? `${line} ${piece}` : line + piece;
      if (textWidth(longer) <= width) lines[lines.length - 1] = longer;
      else lines.push(piece);
    });
  }
  return lines.join("\n");
}

/** Any text as a paragraph that fits the terminal. */
export function prose(text: string, terminal: Terminal, style?: Style): string {
  return paint(wrap(printable(text), terminal), style, terminal);
}
