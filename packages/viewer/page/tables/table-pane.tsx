import { formatCount, type FunctionProfile } from "@tickflame/profile/model";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { Tabs } from "../controls.tsx";
import { type Place, placeOf, type Recording } from "../recording.ts";
import { parseQuery } from "../search.ts";
import { allocationColumns, copyColumns, functionColumns, functionName, placeOfCopy, waitColumns } from "./columns.tsx";
import { Table } from "./table.tsx";

type TableTab = "Functions" | "Waits" | "Copies" | "Allocation sites";

interface TablePaneProps {
  recording: Recording;
  query: string;
  matches: Uint8Array | null;
  place: Place | undefined;
  onPlace(place: Place): void;
  /** Must not change between renders. */
  onSlowest(fn: FunctionProfile): void;
}

export function TablePane({ recording, query, matches, place, onPlace, onSlowest }: TablePaneProps): JSX.Element {
  const [tab, setTab] = useState<TableTab>("Functions");
  const [candidatesOnly, setCandidatesOnly] = useState(false);
  const [picked, setPicked] = useState<object>();
  const columns = useMemo(
    () => ({
      functions: functionColumns(recording, onSlowest),
      waits: waitColumns(recording),
      copies: copyColumns(recording),
      sites: allocationColumns(recording),
    }),
    [recording, onSlowest],
  );
  const rows = useMemo(() => {
    const fits = parseQuery(query) ?? (() => true);
    const key = (file: string, functionId: number | null): string => `${file}|${functionName(recording, functionId)}`;
    return {
      Functions: recording.functions.filter(
        ({ id }) => matches?.[id] !== 0 && (!candidatesOnly || recording.candidateOf.has(id)),
      ),
      Waits: recording.waits.filter((wait) => fits(`${key(wait.file, wait.functionId)} ${wait.kind}`)),
      Copies: recording.copies.filter((copy) =>
        fits(`${key(placeOfCopy(recording, copy)?.file ?? "", copy.functionId)} ${copy.kind}`),
      ),
      "Allocation sites": recording.allocationSites.filter((site) =>
        fits(`${key(site.file, site.functionId)} new ${site.className}`),
      ),
    };
  }, [recording, query, matches, candidatesOnly]);

  const tabs: TableTab[] = ["Functions"];
  if (recording.waits.length > 0) tabs.push("Waits");
  if (recording.copies.length > 0) tabs.push("Copies");
  if (recording.allocationSites.length > 0) tabs.push("Allocation sites");
  const common = {
    label: tab,
    empty: recording.functions.length > 0 ? "Nothing matches." : "No instrumented function ran.",
  };
  function picking<Row extends object>(
    list: Row[],
    where: (row: Row) => Place | undefined,
  ): { rows: Row[]; selected: Row | undefined; onSelect(row: Row): void } {
    function onSelect(row: Row): void {
      setPicked(row);
      const target = where(row);
      if (target) onPlace(target);
    }
    return { rows: list, selected: list.find((row) => row === picked), onSelect };
  }
  return (
    <section class="pane" aria-label="Tables">
      <div class="toolbar">
        <Tabs<TableTab>
          label="Table"
          names={tabs}
          current={tab}
          badge={(name) => formatCount(rows[name].length)}
          onPick={setTab}
        />
        {tab === "Functions" && recording.candidates.length > 0 && (
          <label class="check" title="The functions that the next narrowed run would instrument">
            <input type="checkbox" checked={candidatesOnly} onChange={() => setCandidatesOnly(!candidatesOnly)} />
            Candidates only
          </label>
        )}
      </div>
      {tab === "Functions" && (
        <Table
          {...common}
          columns={columns.functions}
          rows={rows.Functions}
          sortBy={recording.clock === null ? "Calls" : "Self"}
          selected={recording.functions[place?.functionId ?? -1]}
          onSelect={(fn) => onPlace(placeOf(fn))}
          onActivate={onSlowest}
        />
      )}
      {tab === "Waits" && (
        <Table {...common} columns={columns.waits} sortBy="Total" {...picking(rows.Waits, (wait) => wait)} />
      )}
      {tab === "Copies" && (
        <Table
          {...common}
          columns={columns.copies}
          sortBy="Total"
          {...picking(rows.Copies, (copy) => placeOfCopy(recording, copy))}
        />
      )}
      {tab === "Allocation sites" && (
        <Table {...common} columns={columns.sites} sortBy="Objects" {...picking(rows[tab], (site) => site)} />
      )}
    </section>
  );
}
