import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { change, slugOf, textAt } from "../address.ts";
import { useSize } from "../use-size.ts";
import { useVisibleRows } from "../use-visible-rows.ts";

export interface Column<Row> {
  title: string;
  meaning?: string;
  /** A column with a width holds numbers. One without holds text, and takes the room that is left. */
  widthPx?: number;
  /** What the column sorts by. Null, for a number that wasn't measured, goes last. */
  value(row: Row): number | string | null;
  cell(row: Row): ComponentChildren;
  /** For text that is mostly short: how much room is enough. */
  enoughPx?: number;
  /** Short of room, columns that have this are left out, the highest first. */
  dropOrder?: number;
  /** From 0 to 1: the length of a bar behind the cell. */
  share?(row: Row): number;
}

interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  /** The title of the column to sort by at first. */
  sortBy: string;
  selected: Row | undefined;
  empty: string;
  onSelect(row: Row): void;
  onActivate?(row: Row): void;
  /** The rows that stay below one of `rows`, however those are sorted. */
  rowsBelow?(row: Row): Row[];
  /** One cell across all columns, for a row that has none of their figures. */
  wideCell?(row: Row): ComponentChildren;
  /** The right arrow opens a row, and the left one closes it. */
  onOpen?(row: Row, open: boolean): void;
}

/** Also in the styles. */
const ROW_PX = 26;
const LEAST_TEXT_PX = 150;
/** With less than this for names, columns are left out. */
const GOOD_TEXT_PX = 250;

function sortRows<Row>(rows: Row[], value: Column<Row>["value"], descending: boolean): Row[] {
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  return rows.toSorted((rowA, rowB) => {
    const [a, b] = [value(rowA), value(rowB)];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return (typeof a === "string" ? compare(a, b as string) : a - (b as number)) * (descending ? -1 : 1);
  });
}

/** The address has the column's title, with a dash before it for the greatest first. */
function sortAt<Row>(name: string, { columns, sortBy }: TableProps<Row>): { title: string; descending: boolean } {
  const given = textAt(name);
  const column = columns.find(({ title }) => slugOf(title) === given.replace(/^-/, ""));
  return column ? { title: column.title, descending: given.startsWith("-") } : { title: sortBy, descending: true };
}

function fitColumns<Row>(all: Column<Row>[], widthPx: number, sortedBy: string): Column<Row>[] {
  let columns = all;
  const droppable = all.filter(({ dropOrder, title }) => dropOrder && title !== sortedBy);
  for (const next of droppable.sort((a, b) => b.dropOrder! - a.dropOrder!)) {
    if (columns.reduce((sum, column) => sum + (column.widthPx ?? column.enoughPx ?? GOOD_TEXT_PX), 0) <= widthPx) break;
    columns = columns.filter((column) => column !== next);
  }
  return columns;
}

export function Table<Row>(props: TableProps<Row>): JSX.Element {
  const { label, selected, onSelect, onActivate, rowsBelow, wideCell, onOpen } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const sortName = `sort.${slugOf(label)}`;
  const sort = sortAt(sortName, props);
  const columns = fitColumns(props.columns, useSize(scroller).width || Infinity, sort.title);
  const sortValue = columns.find(({ title }) => title === sort.title)!.value;
  const sorted = useMemo(
    () => sortRows(props.rows, sortValue, sort.descending),
    [props.rows, sortValue, sort.descending],
  );
  const rows = rowsBelow ? sorted.flatMap((row) => [row, ...rowsBelow(row)]) : sorted;
  const { first, past } = useVisibleRows(scroller, rows.length, ROW_PX);
  const selectedIndex = selected === undefined ? -1 : rows.indexOf(selected);

  useLayoutEffect(() => void (scroller.current!.scrollTop = 0), [sorted]);
  useLayoutEffect(() => {
    if (selectedIndex < 0) return;
    const { scrollTop, clientHeight } = scroller.current!;
    // The heading covers the first row's worth of the view.
    const top = selectedIndex * ROW_PX;
    scroller.current!.scrollTop = Math.min(top, Math.max(scrollTop, top + 2 * ROW_PX - clientHeight));
  }, [selected]);

  function pressKey(event: KeyboardEvent): void {
    if (event.key === "Enter" && event.target === scroller.current && selectedIndex >= 0) onActivate?.(selected!);
    if (onOpen && selectedIndex >= 0 && (event.key === "ArrowRight" || event.key === "ArrowLeft")) {
      event.preventDefault();
      onOpen(selected!, event.key === "ArrowRight");
    }
    const page = Math.floor(scroller.current!.clientHeight / ROW_PX) - 1;
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity }[
      event.key
    ];
    if (step === undefined || rows.length === 0) return;
    event.preventDefault();
    onSelect(rows[Math.max(0, Math.min(rows.length - 1, selectedIndex + step))]);
  }

  function renderCells(row: Row): ComponentChildren {
    const wide = wideCell?.(row);
    if (wide) {
      return (
        <div role="gridcell" class="text wide" aria-colspan={columns.length}>
          {wide}
        </div>
      );
    }
    return columns.map(({ title, widthPx, cell, share }) => (
      <div
        key={title}
        role="gridcell"
        class={widthPx ? "number" : "text"}
        style={share && { "--share": share(row) || 0 }}
      >
        {cell(row)}
      </div>
    ));
  }

  const style = {
    "--columns": columns.map(({ widthPx }) => (widthPx ? `${widthPx}px` : "minmax(0, 1fr)")).join(" "),
    "--least-width": `${columns.reduce((sum, { widthPx }) => sum + (widthPx ?? LEAST_TEXT_PX), 0)}px`,
  };
  return (
    <div
      class="table"
      ref={scroller}
      role="grid"
      tabIndex={0}
      style={style}
      aria-label={label}
      aria-rowcount={rows.length + 1}
      aria-activedescendant={selectedIndex >= first && selectedIndex < past ? "selected-row" : undefined}
      onKeyDown={pressKey}
    >
      <div class="row head" role="row" aria-rowindex={1}>
        {columns.map(({ title, meaning, widthPx }) => (
          <div
            key={title}
            role="columnheader"
            class={widthPx ? "number" : "text"}
            aria-sort={title !== sort.title ? "none" : sort.descending ? "descending" : "ascending"}
          >
            <button
              title={meaning}
              onClick={() =>
                change({ [sortName]: ((title === sort.title ? !sort.descending : widthPx) ? "-" : "") + slugOf(title) })
              }
            >
              {title}
            </button>
          </div>
        ))}
      </div>
      <div role="rowgroup" style={{ height: `${rows.length * ROW_PX}px`, paddingTop: `${first * ROW_PX}px` }}>
        {rows.slice(first, past).map((row, offset) => (
          <div
            key={first + offset}
            id={row === selected ? "selected-row" : undefined}
            class="row"
            role="row"
            aria-rowindex={first + offset + 2}
            aria-selected={row === selected}
            onClick={() => onSelect(row)}
            onDblClick={() => onActivate?.(row)}
          >
            {renderCells(row)}
          </div>
        ))}
      </div>
      {rows.length === 0 && <p class="empty">{props.empty}</p>}
    </div>
  );
}
