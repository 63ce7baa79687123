import { countOf, printable } from "@tickflame/profile";
import { paint, prose, shorten, type Style, type Terminal, terminalOf, textWidth } from "./terminal.ts";

export interface Column<Row> {
  title: string;
  /** Any text: controls are escaped here. */
  cell(row: Row): string;
  /**
   * A `number`, the default, is right-aligned and never cut. In a narrow terminal a `text` loses its end, and a `path`
   * its start. A `name` is a `text` from `labelledName`, and keeps its label.
   */
  kind?: "number" | "text" | "path" | "name";
  /** Marks a column that a narrow terminal may leave out. The highest goes first. */
  dropOrder?: number;
  /** Leaves it out sooner: as soon as it would cost a long name its end. */
  extra?: boolean;
  style?: Style | ((row: Row) => Style | undefined);
}

interface Measured<Row> {
  column: Column<Row>;
  /** The title, then one for each row. */
  cells: string[];
  width: number;
  /** What its labelled names need in order to be told apart. */
  leastWidth: number;
}

const GAP = "  ";
/** A column is left out before text is cut to less than this, and an extra one before text is cut to less than that. */
const READABLE_WIDTH = 16;
const COMFORTABLE_WIDTH = 36;
const LABELLED_WIDTH = 28;

const LABELLED = /^(.+?)( ".*")$/s;
const LEAST_NAME_WIDTH = 10;

/** Callbacks differ in their labels, and in the ends of their names. */
function shortenCell(text: string, width: number, kind: Column<never>["kind"]): string {
  const [, name, label] = (kind === "name" && width > READABLE_WIDTH && LABELLED.exec(text)) || [];
  if (!label) return shorten(text, width, kind === "path" ? "start" : "end");
  const keptName = shorten(name, Math.max(width - textWidth(label), LEAST_NAME_WIDTH), "start");
  return keptName + shorten(label, width - textWidth(keptName), "end");
}

const isText = <Row>({ column }: Measured<Row>): boolean => (column.kind ?? "number") !== "number";

const widest = (cells: string[]): number => cells.reduce((most, cell) => Math.max(most, textWidth(cell)), 0);

function widthOf<Row>(each: Measured<Row>, textLimit: number, keepsLabels: boolean): number {
  return isText(each) ? Math.min(each.width, Math.max(textLimit, keepsLabels ? each.leastWidth : 0)) : each.width;
}

function widthWithin<Row>(columns: Measured<Row>[], textLimit: number, keepsLabels: boolean): number {
  const widths = columns.map((each) => widthOf(each, textLimit, keepsLabels));
  return widths.reduce((sum, width) => sum + width + GAP.length, -GAP.length);
}

function fit<Row>(all: Measured<Row>[], width: number): Measured<Row>[] {
  let columns = all;
  const droppable = all.filter(({ column }) => column.dropOrder !== undefined);
  for (const next of droppable.sort((a, b) => b.column.dropOrder! - a.column.dropOrder!)) {
    const textWanted = next.column.extra ? COMFORTABLE_WIDTH : READABLE_WIDTH;
    if (widthWithin(columns, textWanted, true) > width) columns = columns.filter((each) => each !== next);
  }
  const keepsLabels = widthWithin(columns, READABLE_WIDTH, true) <= width;
  let textLimit = Math.min(width, Math.max(...columns.map((each) => each.width)));
  while (textLimit > 1 && widthWithin(columns, textLimit, keepsLabels) > width) textLimit--;
  return columns.map((each) => ({ ...each, width: widthOf(each, textLimit, keepsLabels) }));
}

/** A heading line and a line for each row, with no newline at the end. For stderr, pass `terminalOf(process.stderr)`. */
export function formatTable<Row>(
  columns: Column<Row>[],
  rows: readonly Row[],
  terminal: Terminal = terminalOf(process.stdout),
): string {
  const measured = columns.map((column): Measured<Row> => {
    const cells = [column.title, ...rows.map((row) => printable(column.cell(row)))];
    const labelled = column.kind === "name" ? cells.filter((cell) => LABELLED.test(cell)) : [];
    return { column, cells, width: widest(cells), leastWidth: Math.min(widest(labelled), LABELLED_WIDTH) };
  });
  const shown = fit(
    measured.filter(({ width }) => width > 0),
    terminal.width,
  );
  const formatCell = (each: Measured<Row>, line: number): string => {
    const { kind, style } = each.column;
    const text = shortenCell(each.cells[line], each.width, kind);
    const padding = " ".repeat(each.width - textWidth(text));
    const chosen = line === 0 ? "bold" : typeof style === "function" ? style(rows[line - 1]) : style;
    const painted = paint(text, chosen, terminal);
    return isText(each) ? painted + padding : padding + painted;
  };
  const formatLine = (_: unknown, line: number): string => shown.map((each) => formatCell(each, line)).join(GAP);
  return Array.from({ length: rows.length + 1 }, formatLine)
    .map((line) => line.trimEnd())
    .join("\n");
}

/** Formats the first `top` rows, and says how many more there are. `more` is what to type for those. */
export function formatTop<Row>(
  rows: readonly Row[],
  { top, noun, terminal, more = "--top all" }: { top: number; noun: string; terminal: Terminal; more?: string },
  format: (shown: Row[]) => string,
): string {
  const table = format(rows.slice(0, top));
  if (rows.length <= top) return table;
  return `${table}\n${prose(`… ${countOf(rows.length - top, `more ${noun}`)} (${more})`, terminal, "dim")}`;
}
