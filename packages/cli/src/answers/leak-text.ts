import type { Leak, LeakReport } from "@tickflame/leaks";
import { countOf, formatBytes, formatCount, printable, labelledName } from "@tickflame/profile";
import { paint, type Terminal, wrap } from "../text/terminal.ts";

const LABEL_WIDTH = 14;
const MOST_STACKS = 3;
const MOST_FRAMES = 12;

function describeTTest({ tTest: { p, difference, interval }, measure }: Leak): string {
  const signed = (value: number): string => {
    const size = Math.abs(value);
    return (
      (value < 0 ? "-" : "+") +
      (measure === "bytes" ? formatBytes(size) : size < 100 ? size.toFixed(1) : formatCount(size))
    );
  };
  const range = interval.map(signed).join(" to ");
  return `${signed(difference)} in the second half (95% interval ${range}), p ${p < 0.001 ? "< 0.001" : `= ${p.toFixed(3)}`}`;
}

function describeStacks({ stacks = [] }: Leak): string[] {
  const lines = stacks.slice(0, MOST_STACKS).map(({ count, frames, labels, cut, site }) => {
    const names = frames.slice(0, MOST_FRAMES).map((name, index) => labelledName({ name, label: labels?.[index] }));
    const shown = [...names, ...(cut || frames.length > MOST_FRAMES ? ["..."] : [])];
    return `${countOf(count, "time")} at ${site.file}:${site.line}, in ${shown.join(" < ") || "the top level"}`;
  });
  return stacks.length > MOST_STACKS
    ? [...lines, `and in ${countOf(stacks.length - MOST_STACKS, "more stack")}`]
    : lines;
}

function describeLeak(leak: Leak, showsThread: boolean, terminal: Terminal): string {
  const { name, file, line, kind, counts, bytes, measure, heldBy } = leak;
  const body = { ...terminal, width: Math.max(20, terminal.width - LABEL_WIDTH) };
  const row = (label: string, texts: string[]): string[] =>
    texts
      .flatMap((text) => wrap(printable(text), body).split("\n"))
      .map((text, index) => paint(`  ${index === 0 ? label : ""}`.padEnd(LABEL_WIDTH), "dim", terminal) + text);
  const title = kind === "closure" && name !== "(closure)" ? `${name} (closure)` : name;
  const place = file === null ? "built-in" : `${file}:${line}`;
  const thread = showsThread ? `, process ${leak.pid}${leak.threadId > 0 ? `, thread ${leak.threadId}` : ""}` : "";
  const ends = (series: number[], format: (value: number) => string): string =>
    `${format(series[0])} to ${format(series[series.length - 1])}`;
  return [
    `${paint(printable(title), "bold", terminal)}  ${printable(place + thread)}`,
    ...row("instances", [measure === "counts" ? counts.join(" ") : ends(counts, formatCount)]),
    ...row("bytes", [measure === "bytes" ? bytes.join(" ") : ends(bytes, formatBytes)]),
    ...row("retains", [
      `${formatBytes(leak.retainedBytes)}, and ${formatBytes(leak.bytesPerIteration)} more each iteration`,
    ]),
    ...row("t-test", [describeTTest(leak)]),
    ...row("why", [heldBy ? `${leak.reason}; the leaking ${heldBy} holds them` : leak.reason]),
    ...row(
      "held by",
      leak.retainers.map((step, index) => (index === 0 ? step : `→ ${step}`)),
    ),
    ...row("allocated", describeStacks(leak)),
  ].join("\n");
}

export function describeLeaks({ leaks, checkpoints }: LeakReport, terminal: Terminal): string {
  const span = `in ${countOf(checkpoints, "checkpoint")}.`;
  if (leaks.length === 0) return paint(`No leaks ${span}`, "green", terminal);
  const showsThread = new Set(leaks.map(({ pid }) => pid)).size > 1 || leaks.some(({ threadId }) => threadId > 0);
  const summary = paint(`${countOf(leaks.length, "leak")} ${span}`, "red", terminal);
  return [...leaks.map((leak) => describeLeak(leak, showsThread, terminal)), summary].join("\n\n");
}
