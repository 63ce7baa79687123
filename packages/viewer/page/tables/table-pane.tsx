import { formatCount, type KeptRequest } from "@tickflame/profile/model";
import { Fragment, type JSX } from "preact";
import { useMemo } from "preact/hooks";
import { beginStep, change, choiceAt, indexAt, isOn, slugOf } from "../address.ts";
import type { Jumps } from "../navigation/jumps.ts";
import type { Charts } from "../chart/charts.ts";
import { listSlowestCalls } from "../chart/worst-cases.ts";
import type { Code } from "../code.ts";
import { Tabs } from "../controls.tsx";
import { placeOfCopies } from "../copies.ts";
import { focusPane } from "../focus.ts";
import { type Place, placeOf, type Recording } from "../recording.ts";
import { packageQuery } from "../search.ts";
import { changeColumns } from "./change-columns.tsx";
import { allocationColumns, copyColumns, functionColumns, latencyColumns, waitColumns } from "./columns.tsx";
import { RequestsTable } from "./requests-table.tsx";
import { findRows, type TableRows } from "./table-rows.ts";
import { Table } from "./table.tsx";
import {
  firstPassColumns,
  listLoadedPackages,
  listPackages,
  loadedPackageColumns,
  moduleColumns,
  packageColumns,
  stallColumns,
} from "./whole-run-columns.tsx";

type TableTab = keyof TableRows;

interface TablePaneProps {
  recording: Recording;
  charts: Charts;
  jumps: Jumps;
  query: string;
  matches: Uint8Array | null;
  place: Place | undefined;
  /** The one that the waterfall shows. */
  request: KeptRequest | undefined;
}

function openTab(tab: TableTab, search?: string): void {
  beginStep();
  change({ table: slugOf(tab), ...(search && { search, packages: null }) });
}

export function TablePane({ recording, charts, jumps, query, matches, place, request }: TablePaneProps): JSX.Element {
  const [candidatesOnly, byPackage] = [isOn("candidates") && recording.candidates.length > 0, isOn("packages")];
  const columns = useMemo(() => {
    const timeline = charts.of("Timeline");
    return {
      changes: changeColumns(recording),
      functions: functionColumns(recording, timeline ? listSlowestCalls(timeline.content) : [], jumps.toSlowest),
      latency: latencyColumns(recording, (fn) => jumps.toSlowest(fn, true)),
      firstPass: firstPassColumns(recording),
      packages: packageColumns(recording),
      stalls: stallColumns(recording),
      modules: moduleColumns(recording),
      loadedPackages: loadedPackageColumns(recording),
      waits: waitColumns(recording),
      copies: copyColumns(recording),
      sites: allocationColumns(recording),
    };
  }, [recording, charts, jumps]);
  const all = useMemo(() => findRows(recording, listPackages(recording), "", null), [recording]);
  const rows = useMemo(() => {
    const found = matches ? findRows(recording, all.Packages, query, matches) : all;
    const isKept = ({ id }: Code): boolean => !candidatesOnly || recording.candidateOf.has(id);
    return { ...found, Functions: found.Functions.filter(isKept), loadedPackages: listLoadedPackages(found.Modules) };
  }, [recording, all, query, matches, candidatesOnly]);

  const tabs = (Object.keys(all) as TableTab[]).filter((name) => name === "Functions" || all[name].length > 0);
  const tab = choiceAt("table", tabs) ?? tabs[0];
  const common = { label: tab, empty: recording.ran.length > 0 ? "Nothing matches." : "No instrumented function ran." };
  /** The address has the row's index among all of the table's, which no search or order changes. */
  function picking<Row>(
    list: Row[],
    where: (row: Row) => Place | undefined,
    every: unknown[] = all[tab],
  ): { rows: Row[]; selected: Row | undefined; onSelect(row: Row): void } {
    const name = `row.${slugOf(tab)}`;
    const selected = every[indexAt(name, every.length)] as Row | undefined;
    return { rows: list, selected, onSelect: (row) => jumps.toPlace(where(row), { [name]: every.indexOf(row) }) };
  }
  const selectedId = place?.functionId ?? -1;
  const onSelectCode = (code: Code): void => jumps.toPlace(placeOf(code));
  const tables: Record<TableTab, () => JSX.Element> = {
    Changes: () => (
      <Table
        {...common}
        columns={columns.changes}
        rows={rows.Changes}
        sortBy={recording.comparison!.timesComparable ? "Self change" : "Calls change"}
        selected={recording.changeOf.get(selectedId)}
        onSelect={({ id }) => onSelectCode(recording.allCode[id])}
        onActivate={({ id }) => id in recording.code && jumps.toSlowest(recording.code[id])}
      />
    ),
    Requests: () => (
      <RequestsTable
        recording={recording}
        routes={rows.Requests}
        request={request}
        onRequest={jumps.previewRequest}
        onEnter={jumps.toRequest}
      />
    ),
    Functions: () => (
      <Table
        {...common}
        columns={columns.functions}
        rows={rows.Functions}
        sortBy={recording.clock === null ? "Calls" : "Self"}
        selected={recording.code[selectedId]}
        onSelect={onSelectCode}
        onActivate={jumps.toSlowest}
      />
    ),
    Latency: () => (
      <Table
        {...common}
        columns={columns.latency}
        rows={rows.Latency}
        sortBy="p99"
        selected={recording.functions[selectedId]}
        onSelect={onSelectCode}
        onActivate={(fn) => jumps.toSlowest(fn, true)}
      />
    ),
    "First pass": () => (
      <Table
        {...common}
        columns={columns.firstPass}
        sortBy="Self"
        {...picking(rows["First pass"], ({ file, line }) => ({ file, line, functionId: null }))}
        onActivate={() => focusPane("Source")}
      />
    ),
    Packages: () => (
      <Table
        {...common}
        columns={columns.packages}
        sortBy="Self"
        {...picking(rows.Packages, ({ hottest }) => placeOf(hottest))}
        onActivate={({ name }) => openTab("Functions", packageQuery(name))}
      />
    ),
    Stalls: () => (
      <Table
        {...common}
        columns={columns.stalls}
        rows={rows.Stalls}
        sortBy="Lasted"
        selected={place?.stall ?? all.Stalls[indexAt("row.stalls", all.Stalls.length)]}
        onSelect={(stall) => {
          jumps.previewStall(stall);
          change({ "row.stalls": all.Stalls.indexOf(stall) });
        }}
        onActivate={jumps.toStall}
      />
    ),
    Modules: () =>
      byPackage ? (
        <Table
          {...common}
          key="by package"
          columns={columns.loadedPackages}
          sortBy="Alone"
          {...picking(rows.loadedPackages, () => undefined, rows.loadedPackages)}
          onActivate={({ name }) => openTab("Modules", packageQuery(name))}
        />
      ) : (
        <Table
          {...common}
          columns={columns.modules}
          sortBy="Alone"
          {...picking(rows.Modules, ({ file }) => ({ file, line: 1, functionId: null }))}
          onActivate={jumps.toModule}
        />
      ),
    Waits: () => (
      <Table
        {...common}
        columns={columns.waits}
        sortBy="Total"
        {...picking(rows.Waits, (wait) => wait)}
        onActivate={jumps.toWait}
      />
    ),
    Copies: () => (
      <Table
        {...common}
        columns={columns.copies}
        sortBy="Copied"
        {...picking(rows.Copies, (copy) => placeOfCopies(recording, copy))}
        onActivate={jumps.toCopy}
      />
    ),
    "Allocation sites": () => (
      <Table
        {...common}
        columns={columns.sites}
        sortBy="Objects"
        {...picking(rows["Allocation sites"], (site) => site)}
        onActivate={jumps.toAllocations}
      />
    ),
  };
  return (
    <section class="pane" aria-label="Tables">
      <div class="toolbar">
        <Tabs<TableTab>
          label="Table"
          names={tabs}
          current={tab}
          badge={(name) => formatCount(rows[name].length)}
          onPick={openTab}
        />
        {tab === "Functions" && recording.candidates.length > 0 && (
          <label class="check" title="The functions that the next narrowed run would instrument">
            <input type="checkbox" checked={candidatesOnly} onChange={() => change({ candidates: !candidatesOnly })} />
            Candidates only
          </label>
        )}
        {tab === "Modules" && (
          <label class="check">
            <input
              type="checkbox"
              checked={byPackage}
              onChange={() => change({ packages: !byPackage, "row.modules": null })}
            />
            By package
          </label>
        )}
      </div>
      <Fragment key={tab}>{tables[tab]()}</Fragment>
    </section>
  );
}
