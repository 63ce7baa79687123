import { type Breakdown, formatMs, formatPercent, type Part, PARTS } from "@tickflame/profile/model";
import type { JSX } from "preact";

const LOOKS: Record<Part, [name: string, colour: string, meaning: string]> = {
  ownMs: ["Your code", "#f58a2e", "The project's own files"],
  dependenciesMs: ["Dependencies", "#4c9be8", "Code in node_modules"],
  builtinsMs: ["Built-ins", "#3fb68b", "Node's own code, and what is native"],
  loadingMs: ["Loading", "#e3bd38", "Resolving, reading and compiling modules"],
  gcMs: ["GC", "#9a8fdc", "Garbage collection"],
  idleMs: ["Idle", "color-mix(in srgb, var(--muted) 35%, transparent)", "The event loop had nothing to run"],
  tickflameMs: ["tickflame", "var(--muted)", "The profiler's own work"],
  unknownMs: ["Unknown", "#e0709b", "Time that has no samples"],
};

/** Less would read as 0.0%. */
const LEAST_SHARE = 0.0005;

/** Where the wall time went. */
export function BreakdownBar({ breakdown, threads }: { breakdown: Breakdown; threads: number }): JSX.Element {
  const parts = PARTS.filter((part) => breakdown[part] >= LEAST_SHARE * breakdown.wallMs);
  const describe = (part: Part): string => `${LOOKS[part][2]}: ${formatMs(breakdown[part])}`;
  return (
    <section class="breakdown" aria-label="Where the time went">
      <ul>
        <li>
          {threads > 1 ? `Wall time of ${threads} threads` : "Wall time"} <b>{formatMs(breakdown.wallMs)}</b>
        </li>
        {parts.map((part) => (
          <li key={part} title={describe(part)}>
            <i class="swatch" style={{ background: LOOKS[part][1] }} />
            {LOOKS[part][0]} <b>{formatPercent(breakdown[part], breakdown.wallMs)}</b>
          </li>
        ))}
      </ul>
      <div aria-hidden="true">
        {parts.map((part) => (
          <i
            key={part}
            title={describe(part)}
            style={{ width: `${(100 * breakdown[part]) / breakdown.wallMs}%`, background: LOOKS[part][1] }}
          />
        ))}
      </div>
    </section>
  );
}
