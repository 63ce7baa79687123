// Numbers as people read them. A number that wasn't measured shows as a dash.

export const NOT_MEASURED = "-";

/** By hand, because `toLocaleString` takes about 20 ms to load its data. */
export function formatCount(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** `1 call`, `1,200 calls`. */
export function countOf(count: number, singular: string, plural: string = `${singular}s`): string {
  return `${formatCount(count)} ${count === 1 ? singular : plural}`;
}

/** Three significant digits, in the largest of `units` that keeps the number at 1 or more. Each is 1,000 of the last. */
function formatScaled(value: number, units: string[]): string {
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit < units.length - 1; unit++) value /= 1000;
  const size = Math.abs(value);
  return `${unit === 0 || size >= 99.95 ? formatCount(value) : value.toFixed(size >= 9.995 ? 1 : 2)} ${units[unit]}`;
}

export function formatMs(ms: number | null): string {
  if (ms === null) return NOT_MEASURED;
  return ms === 0 ? "0" : formatScaled(ms * 1e6, ["ns", "µs", "ms", "s"]);
}

export function formatBytes(bytes: number): string {
  return formatScaled(bytes, ["B", "kB", "MB", "GB"]);
}

export function formatPercent(part: number | null, whole: number): string {
  return part === null || whole === 0 ? NOT_MEASURED : `${((100 * part) / whole).toFixed(1)}%`;
}
