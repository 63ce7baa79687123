import { formatCount, type KeptRequest, labelledName, type Stall } from "@tickflame/profile/model";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Code } from "../code.ts";
import { Tabs } from "../controls.tsx";
import { type Place, placeOf, type Recording } from "../recording.ts";
import { packageQuery, parseQuery } from "../search.ts";
import {
  allocationColumns,
  copyColumns,
  functionColumns,
  functionName,
  latencyColumns,
  placeOfCopy,
  waitColumns,
} from "./columns.tsx";
import { findRoutes, RequestsTable } from "./requests-table.tsx";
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

type TableTab =
  | "Requests"
  | "Functions"
  | "Latency"
  | "First pass"
  | "Packages"
  | "Stalls"
  | "Modules"
  | "Waits"
  | "Copies"
  | "Allocation sites";

interface TablePaneProps {
  recording: Recording;
  query: string;
  matches: Uint8Array | null;
  place: Place | undefined;
  onPlace(place: Place): void;
  onQuery(query: string): void;
  /** Must not change between renders. */
  onSlowest(fn: Code): void;
  onStall(stall: Stall): void;
  /** The one that the waterfall shows. */
  request: KeptRequest | undefined;
  onRequest(request: KeptRequest): void;
}

export function TablePane(props: TablePaneProps): JSX.Element {
  const { recording, query, matches, place, onPlace, onQuery, onSlowest, onStall, request, onRequest } = props;
  const [tab, setTab] = useState<TableTab>(recording.requests?.routes.length ? "Requests" : "Functions");
  const [candidatesOnly, setCandidatesOnly] = useState(false);
  const [byPackage, setByPackage] = useState(false);
  const packages = useMemo(() => listPackages(recording), [recording]);
  const [picked, setPicked] = useState<object>();
  const columns = useMemo(
    () => ({
      functions: functionColumns(recording, onSlowest),
      latency: latencyColumns(recording, onSlowest),
      firstPass: firstPassColumns(recording),
      packages: packageColumns(recording),
      stalls: stallColumns(recording),
      modules: moduleColumns(recording),
      loadedPackages: loadedPackageColumns(recording),
      waits: waitColumns(recording),
      copies: copyColumns(recording),
      sites: allocationColumns(recording),
    }),
    [recording, onSlowest],
  );
  const rows = useMemo(() => {
    const fits = parseQuery(query) ?? (() => true);
    const key = (file: string, functionId: number | null): string =>
      `${file}|${functionName(recording, functionId)} ${recording.functions[functionId ?? -1]?.label ?? ""}`;
    const modules = recording.modules?.filter((each) => fits(`${each.file} ${packageQuery(each.package)}`)) ?? [];
    return {
      Requests: findRoutes(recording, fits),
      Latency: recording.functions.filter((fn) => fn.latencyMaxMs !== null && matches?.[fn.id] !== 0),
      "First pass":
        recording.firstPass?.functions.filter(({ file, name, label }) => fits(`${file}|${name} ${label ?? ""}`)) ?? [],
      Packages: packages.filter(({ name }) => fits(packageQuery(name))),
      Stalls: recording.stalls?.filter(({ stack }) => !matches || stack.some((id) => matches[id])) ?? [],
      Modules: modules,
      loadedPackages: listLoadedPackages(modules),
      Functions: recording.ran.filter(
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
  }, [recording, packages, query, matches, candidatesOnly]);

  const tabs: TableTab[] = recording.requests?.routes.length ? ["Requests", "Functions"] : ["Functions"];
  if (recording.functions.some((fn) => fn.latencyMaxMs !== null)) tabs.push("Latency");
  if (recording.firstPass?.functions.length) tabs.push("First pass");
  if (packages.length > 0) tabs.push("Packages");
  if (recording.stalls?.length) tabs.push("Stalls");
  if (recording.modules?.length) tabs.push("Modules");
  if (recording.waits.length > 0) tabs.push("Waits");
  if (recording.copies.length > 0) tabs.push("Copies");
  if (recording.allocationSites.length > 0) tabs.push("Allocation sites");
  const common = {
    label: tab,
    empty: recording.ran.length > 0 ? "Nothing matches." : "No instrumented function ran.",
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
  function openPackage(name: string, to: TableTab): void {
    onQuery(packageQuery(name));
    setByPackage(false);
    setTab(to);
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
        {tab === "Modules" && (
          <label class="check">
            <input type="checkbox" checked={byPackage} onChange={() => setByPackage(!byPackage)} />
            By package
          </label>
        )}
      </div>
      {tab === "Requests" && (
        <RequestsTable recording={recording} routes={rows.Requests} request={request} onRequest={onRequest} />
      )}
      {tab === "Latency" && (
        <Table
          {...common}
          columns={columns.latency}
          rows={rows.Latency}
          sortBy="p99"
          selected={recording.functions[place?.functionId ?? -1]}
          onSelect={(fn) => onPlace(placeOf(fn))}
          onActivate={onSlowest}
        />
      )}
      {tab === "Functions" && (
        <Table
          {...common}
          columns={columns.functions}
          rows={rows.Functions}
          sortBy={recording.clock === null ? "Calls" : "Self"}
          selected={recording.code[place?.functionId ?? -1]}
          onSelect={(fn) => onPlace(placeOf(fn))}
          onActivate={onSlowest}
        />
      )}
      {tab === "First pass" && (
        <Table
          {...common}
          columns={columns.firstPass}
          sortBy="Self"
          {...picking(rows[tab], (fn) => ({ file: fn.file, line: fn.line, name: labelledName(fn), functionId: null }))}
        />
      )}
      {tab === "Packages" && (
        <Table
          {...common}
          columns={columns.packages}
          sortBy="Self"
          {...picking(rows.Packages, ({ hottest }) => placeOf(hottest))}
          onActivate={({ name }) => openPackage(name, "Functions")}
        />
      )}
      {tab === "Stalls" && (
        <Table
          {...common}
          columns={columns.stalls}
          rows={rows.Stalls}
          sortBy="Lasted"
          selected={place?.stall ?? rows.Stalls.find((row) => row === picked)}
          onSelect={(stall) => {
            setPicked(stall);
            onStall(stall);
          }}
        />
      )}
      {tab === "Modules" && !byPackage && (
        <Table
          {...common}
          columns={columns.modules}
          sortBy="Alone"
          {...picking(rows.Modules, ({ file }) => ({ file, line: 1, functionId: null }))}
        />
      )}
      {tab === "Modules" && byPackage && (
        <Table
          {...common}
          columns={columns.loadedPackages}
          sortBy="Alone"
          {...picking(rows.loadedPackages, () => undefined)}
          onActivate={({ name }) => openPackage(name, "Modules")}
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
