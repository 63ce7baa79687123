import { describePlace, formatCount, type Place } from "@tickflame/profile";
import { prose, type Terminal } from "../text/terminal.ts";

/** Direct recursion takes one line. Of a stack that is longer than twice `endFrames`, only the two ends are shown. */
export function formatStack(stack: readonly Place[], terminal: Terminal, endFrames: number = 15): string {
  const repeats: { text: string; count: number }[] = [];
  for (const place of stack) {
    const text = `at ${describePlace(place)}`;
    const last = repeats.at(-1);
    if (last?.text === text) last.count++;
    else repeats.push({ text, count: 1 });
  }
  const lines = repeats.map(({ text, count }) => (count > 1 ? `${text} × ${formatCount(count)}` : text));
  const hidden = repeats.slice(endFrames, -endFrames);
  if (hidden.length > 1) {
    const frames = hidden.reduce((sum, { count }) => sum + count, 0);
    lines.splice(endFrames, hidden.length, `… ${formatCount(frames)} more frames (--json has them all)`);
  }
  return lines.map((line) => `  ${prose(line, { ...terminal, width: terminal.width - 2 })}`).join("\n");
}
