/**
 * The column that a place had before probes were put into its line. Both count from 0.
 *
 * @param shifts For each insertion in order: its line, the column after it, and the original column there.
 */
export function columnBeforeProbes(shifts: number[], line: number, column: number): number {
  let low = 0;
  for (let high = shifts.length / 3; low < high;) {
    const middle = (low + high) >> 1;
    if ((shifts[3 * middle] - line || shifts[3 * middle + 1] - column) <= 0) low = middle + 1;
    else high = middle;
  }
  const at = 3 * (low - 1);
  const before = shifts[at] === line ? shifts[at + 2] + column - shifts[at + 1] : column;
  // A place inside the next insertion is where that was put.
  return shifts[at + 3] === line && shifts[at + 5] < before ? shifts[at + 5] : before;
}
