import { countOf, formatMs, printable } from "@tickflame/profile/model";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { address } from "../address.ts";
import { Icon, IconButton } from "../controls.tsx";
import { focusPane } from "../focus.ts";
import type { Recording } from "../recording.ts";
import { useShortcuts } from "../shortcuts.ts";
import type { Theme } from "../theme.ts";
import { BreakdownBar } from "./breakdown.tsx";
import { CopyLink } from "./copy-link.tsx";

interface HeaderProps {
  recording: Recording;
  theme: Theme;
  query: string;
  onQuery(query: string): void;
  onToggleTheme(): void;
}

const KEYS: [keys: string, action: string][] = [
  ["1 2 3", "Timeline, flame graph, allocations"],
  ["R", "The chosen request, in a run with --requests"],
  ["W S", "Zoom in and out (also + and -)"],
  ["A D", "Move left and right"],
  ["0", "Show everything"],
  ["B", "Switch between top-down and bottom-up"],
  ["← → ↑ ↓", "Choose a box in a chart, or a row in a table"],
  ["→ ←", "Open or close a route, or a repeated wait"],
  ["Enter", "Zoom to the box, or jump to the row's worst case"],
  ["F", "Zoom to the chosen box"],
  ["J", "Jump to the chosen function's slowest call"],
  ["/", "Search. ↓ then goes to the table, and Esc clears it"],
  ["N P", "The next and the previous match in a flame graph"],
  ["G", "Go to the table"],
  ["C", "Copy a link to this view"],
  ["Tab", "Move between the panes"],
  ["T", "Switch the theme"],
];

export function titleOf({ command, id }: Pick<Recording, "command" | "id">): string {
  return printable(command.length > 0 ? command.join(" ") : id);
}

function summarize(recording: Recording): string[] {
  const { mode, clock, resolutionUs, durationMs, functions, ran, threads, overheadMs } = recording;
  return [
    { survey: "Survey", narrowed: "Narrowed", count: "Counts only" }[mode],
    clock === "exact" ? "exact clock" : clock !== null && `${formatMs(resolutionUs! / 1000)} ${clock}s`,
    formatMs(durationMs),
    functions.length === 0 && ran.length > 0
      ? "no function with probes ran"
      : countOf(
          functions.reduce((sum, fn) => sum + fn.calls, 0),
          "call",
        ),
    threads.length > 1 && countOf(threads.length, "thread"),
    overheadMs > 0 && `probes ≈ ${formatMs(overheadMs)}`,
  ].filter((fact) => fact !== false);
}

function Notices({ recording }: { recording: Recording }): JSX.Element | null {
  const notices = recording.warnings.map(printable);
  if (recording.running) notices.unshift("The program was still running, so the figures end at its latest checkpoint.");
  // A comparison has its own warning for each incomplete run.
  else if (!recording.complete && !recording.comparison)
    notices.unshift("The run is incomplete: a thread was killed, or a warning says what is missing.");
  notices.push(...(recording.comparison?.warnings ?? []).map(printable));
  if (address.isForeign)
    notices.unshift("The link was made for another run, so only its tabs, search and order were kept.");
  if (notices.length === 0) return null;
  return (
    <ul class="notice" aria-label="Warnings">
      {notices.map((text, index) => (
        <li key={index}>{text}</li>
      ))}
    </ul>
  );
}

function Compared({ recording: { comparison, ...after } }: { recording: Recording }): JSX.Element | undefined {
  const describe = (run: NonNullable<typeof comparison>["before"]): JSX.Element => (
    <span title={`${printable(run.id)}\n${new Date(run.startedAtMs).toLocaleString()}`}>
      <code>{titleOf(run)}</code> <b>{formatMs(run.durationMs)}</b>
    </span>
  );
  return (
    comparison && (
      <p class="compared">
        Before {describe(comparison.before)} → after {describe(after)}. All but Changes
        {comparison.timesComparable && " and the flame graph"} is of the run after.
      </p>
    )
  );
}

export function Header({ recording, theme, query, onQuery, onToggleTheme }: HeaderProps): JSX.Element {
  const search = useRef<HTMLInputElement>(null);
  const help = useRef<HTMLDialogElement>(null);
  const cameFrom = useRef<HTMLElement | null>(null);
  const showHelp = (): void => help.current!.showModal();
  useShortcuts({ "/": () => search.current!.select(), "?": showHelp, t: onToggleTheme });

  function pressKey(event: KeyboardEvent): void {
    const match = document.querySelector<HTMLElement>(`.matches button:${event.shiftKey ? "first" : "last"}-of-type`);
    if (event.key === "Escape") {
      onQuery("");
      if (cameFrom.current?.isConnected) cameFrom.current.focus();
      else focusPane("Tables");
    } else if (event.key === "Enter" && match) {
      match.click();
    } else if (event.key === "Enter" || event.key === "ArrowDown") {
      event.preventDefault();
      const table = document.querySelector<HTMLElement>("[role=grid]")!;
      table.focus();
      table.dispatchEvent(new KeyboardEvent("keydown", { key: "Home" }));
    }
  }

  return (
    <>
      <header>
        <span class="brand">
          <svg viewBox="0 0 16 16" aria-hidden="true">
            <rect x="1" y="1" width="14" height="4" rx="1" fill="#ea5530" />
            <rect x="1" y="6" width="5" height="4" rx="1" fill="#f58a2e" />
            <rect x="7" y="6" width="7" height="4" rx="1" fill="#f58a2e" />
            <rect x="7" y="11" width="4" height="4" rx="1" fill="#f7b733" />
          </svg>
          tickflame
        </span>
        <h1 title={`${titleOf(recording)}\n${new Date(recording.startedAtMs).toLocaleString()}`}>
          {titleOf(recording)}
        </h1>
        <ul class="summary">
          {summarize(recording).map((fact) => (
            <li key={fact}>{fact}</li>
          ))}
        </ul>
        <label class="search">
          <Icon name="search" />
          <input
            ref={search}
            type="search"
            aria-label="Search functions and files"
            placeholder="Search functions and files"
            spellcheck={false}
            value={query}
            onInput={(event) => onQuery(event.currentTarget.value)}
            onFocus={({ relatedTarget }) => (cameFrom.current = relatedTarget as HTMLElement | null)}
            onKeyDown={pressKey}
          />
          {query === "" && <kbd>/</kbd>}
        </label>
        <CopyLink />
        <IconButton
          icon={theme === "dark" ? "sun" : "moon"}
          label="Switch the theme"
          shortcut="T"
          onClick={onToggleTheme}
        />
        <IconButton icon="keyboard" label="Keyboard shortcuts" shortcut="?" onClick={showHelp} />
      </header>
      <Notices recording={recording} />
      <Compared recording={recording} />
      {recording.breakdown && <BreakdownBar breakdown={recording.breakdown} threads={recording.threads.length} />}
      <dialog ref={help} aria-label="Keyboard shortcuts" onClick={() => help.current!.close()}>
        <h2>Keyboard shortcuts</h2>
        <dl>
          {KEYS.map(([keys, action]) => (
            <div key={keys}>
              <dt>
                {keys.split(" ").map((key) => (
                  <kbd key={key}>{key}</kbd>
                ))}
              </dt>
              <dd>{action}</dd>
            </div>
          ))}
        </dl>
        <p>In a chart the wheel zooms, and scrolls with Shift held. Esc closes this.</p>
      </dialog>
    </>
  );
}
