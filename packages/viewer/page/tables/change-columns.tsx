// The table of a comparison.
import { formatCount, formatMs, NOT_MEASURED } from "@tickflame/profile/model";
import type { Change, Totals } from "../../src/page-data.ts";
import { isSampled } from "../code.ts";
import { growthOf, signed } from "../comparison.ts";
import { Named } from "../named.tsx";
import { placeOf, type Recording } from "../recording.ts";
import { dropping, packageBadge } from "./columns.tsx";
import type { Column } from "./table.tsx";

const formatOf = (key: keyof Totals): ((size: number) => string) => (key === "calls" ? formatCount : formatMs);

function sideColumn(title: string, side: "before" | "after", key: keyof Totals): Column<Change> {
  const value = (change: Change): number | null => (change[side] ? change[side][key] : 0);
  const cell = (change: Change): string => (value(change) === null ? NOT_MEASURED : formatOf(key)(value(change)!));
  return { title, widthPx: 86, value, cell };
}

/** It sorts by size, so that what shrank most is beside what grew most. */
function growthColumn(title: string, key: keyof Totals, changes: Change[]): Column<Change> {
  const value = (change: Change): number | null =>
    growthOf(change, key) === null ? null : Math.abs(growthOf(change, key)!);
  const most = changes.reduce((top, change) => Math.max(top, value(change) ?? 0), 0);
  return {
    title,
    meaning: "After less before. It sorts by size, up or down",
    widthPx: key === "calls" ? Math.max(92, 30 + 7.5 * formatCount(most).length) : 96,
    value,
    share: (change) => (value(change) ?? 0) / most,
    cell(change) {
      const growth = growthOf(change, key);
      if (growth === null) return NOT_MEASURED;
      return (
        <span class={growth > 0 ? "grew" : growth < 0 ? "shrank" : undefined}>{signed(growth, formatOf(key))}</span>
      );
    },
  };
}

export function changeColumns(recording: Recording): Column<Change>[] {
  const { changes = [], timesComparable } = recording.comparison ?? {};
  const name: Column<Change> = {
    title: "Function",
    value: ({ id }) => recording.allCode[id].name,
    cell({ id, before, after, namesakes }) {
      const code = recording.allCode[id];
      // Samples miss what is brief, so they can't tell that code is new or gone.
      const status = isSampled(code) ? undefined : !before ? "new" : !after && "gone";
      return (
        <>
          <Named
            recording={recording}
            name={code.name}
            label={isSampled(code) ? null : code.label}
            place={placeOf(code)}
          />
          {namesakes > 1 && (
            <abbr title="Sampled functions of one name in one file are compared together.">×{namesakes}</abbr>
          )}
          {isSampled(code) && packageBadge(code.package)}
          {status && <span class="badge">{status}</span>}
        </>
      );
    },
  };
  const calls = growthColumn("Calls change", "calls", changes);
  if (!timesComparable)
    return [name, sideColumn("Calls before", "before", "calls"), sideColumn("Calls after", "after", "calls"), calls];
  return [
    name,
    dropping(2, sideColumn("Self before", "before", "selfMs")),
    dropping(3, sideColumn("Self after", "after", "selfMs")),
    growthColumn("Self change", "selfMs", changes),
    dropping(1, growthColumn("Total change", "totalMs", changes)),
    calls,
  ];
}
