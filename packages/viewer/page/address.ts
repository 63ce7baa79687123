// All that the reader has chosen lives in the URL's fragment, so that Reload, Back and a link keep it. A fragment can
// hold anything, so each reader of a value says what it accepts.

export type Changes = Record<string, string | number | boolean | null | undefined>;

/** Browsers refuse a page that changes its address more often. */
const WRITE_GAP_MS = 350;
/** These mean the same in any run. The others are ids and times. */
const PORTABLE = /^(?:chart|table|search|direction|stack|candidates|packages|sort\..*)$/;

let runId = "";
let values = new URLSearchParams();
let timer: number | undefined;
let writtenAtMs = -Infinity;
let isStep = false;

export const address = {
  /** Counts the times that the values came from outside, which is when a chart has to read its own again. */
  generation: 0,
  /** The latest fragment was made for another run. */
  isForeign: false,
  onChange: (): void => {},
};

const fragment = (): string => `#${new URLSearchParams([["run", runId], ...values])}`;

function write(): void {
  clearTimeout(timer);
  timer = undefined;
  try {
    if (fragment() !== location.hash) history[isStep ? "pushState" : "replaceState"](null, "", fragment());
  } catch {
    // A sandboxed frame has no address to change, and the page works without one.
  }
  [isStep, writtenAtMs] = [false, performance.now()];
}

function read(hash: string): void {
  const given = new URLSearchParams(hash.slice(1));
  address.isForeign = (given.get("run") ?? runId) !== runId;
  values = new URLSearchParams(
    [...given].filter(([name]) => (address.isForeign ? PORTABLE.test(name) : name !== "run")),
  );
  address.generation++;
  address.onChange();
}

export function openAddress(id: string): void {
  runId = id;
  read(location.hash);
  addEventListener("popstate", () => {
    clearTimeout(timer);
    [timer, isStep] = [undefined, false];
    read(location.hash);
  });
  addEventListener("beforeunload", () => timer !== undefined && write());
  // A colleague's link names their copy of the file, so it can be pasted into this one.
  addEventListener("paste", (event) => {
    const [hash] = /#run=\S*/.exec(event.clipboardData?.getData("text") ?? "") ?? [];
    if (!hash) return;
    event.preventDefault();
    beginStep();
    read(hash);
  });
}

/** What changes from now until the end of this event is one step for Back. */
export function beginStep(): void {
  if (isStep) return;
  write();
  isStep = true;
  timer = setTimeout(write);
}

/** For what is drawn already. Null, undefined, false and "" take a value out. */
export function keep(changes: Changes): void {
  for (const [name, value] of Object.entries(changes)) {
    if (value || value === 0) values.set(name, String(value === true ? 1 : value));
    else values.delete(name);
  }
  timer ??= setTimeout(write, writtenAtMs + WRITE_GAP_MS - performance.now());
}

export function change(changes: Changes): void {
  keep(changes);
  address.onChange();
}

export function link(): string {
  write();
  return new URL(fragment(), location.href).href;
}

export const textAt = (name: string): string => values.get(name) ?? "";
export const isOn = (name: string): boolean => values.get(name) === "1";

/** An index into a list of that length, or -1. */
export function indexAt(name: string, length: number): number {
  return /^\d+$/.test(textAt(name)) && Number(textAt(name)) < length ? Number(textAt(name)) : -1;
}

export const slugOf = (title: string): string => title.toLowerCase().replaceAll(" ", "-");

/** The one of `titles` whose slug is there. */
export function choiceAt<Title extends string>(name: string, titles: readonly Title[]): Title | undefined {
  return titles.find((title) => slugOf(title) === textAt(name));
}
