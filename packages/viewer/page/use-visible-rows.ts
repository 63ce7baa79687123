import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { useSize } from "./use-size.ts";

const SPARE_ROWS = 12;

/** The rows of a long list that need elements: those in the scroller's view, and a few on either side. */
export function useVisibleRows(
  scroller: RefObject<HTMLElement | null>,
  rowCount: number,
  rowPx: number,
): { first: number; past: number } {
  const { height } = useSize(scroller);
  const [topRow, setTopRow] = useState(0);
  useLayoutEffect(() => {
    const element = scroller.current!;
    const follow = (): void => setTopRow(Math.floor(element.scrollTop / rowPx));
    element.addEventListener("scroll", follow);
    return () => element.removeEventListener("scroll", follow);
  }, [scroller, rowPx]);
  const inView = Math.ceil(height / rowPx);
  const past = Math.min(rowCount, topRow + inView + SPARE_ROWS);
  return { first: Math.max(0, Math.min(topRow, rowCount - inView) - SPARE_ROWS), past };
}
