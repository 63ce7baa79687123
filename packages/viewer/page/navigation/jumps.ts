// Every row leads to its worst case. These change the address, and the page follows that.
import {
  type CopyTotal,
  type KeptRequest,
  type ModuleTime,
  type Stall,
  TOP_NAME,
  type WaitSite,
} from "@tickflame/profile/model";
import { beginStep, change, type Changes, slugOf } from "../address.ts";
import type { AllocationSite } from "../allocation-sites.ts";
import type { Charts, ChartTab } from "../chart/charts.ts";
import type { BoxAt } from "../chart/content.ts";
import { findCopy, findSlowestCall, findStall, findWait } from "../chart/worst-cases.ts";
import { type Code, isSampled } from "../code.ts";
import { placeOfCopies } from "../copies.ts";
import { focusAfterDrawing } from "../focus.ts";
import { type Place, placeOf, type Recording } from "../recording.ts";
import { placeOfCause } from "../requests/cause.ts";
import { placeOfStall } from "../stalls.ts";
import { addressOfPlace } from "./place-address.ts";

export class Jumps {
  private readonly recording: Recording;
  private readonly charts: Charts;
  private readonly onMiss: (text: string | undefined) => void;

  /** `onMiss` hears why the latest jump found nothing, or that there is no more to say. */
  constructor(recording: Recording, charts: Charts, onMiss: (text: string | undefined) => void) {
    this.recording = recording;
    this.charts = charts;
    this.onMiss = onMiss;
  }

  toPlace = (place: Place | undefined, more: Changes = {}): void => {
    this.onMiss(undefined);
    change({ ...(place && addressOfPlace(this.recording, place)), ...more });
  };

  private toTimeline(place: Place | undefined, at: BoxAt | undefined, miss: string): void {
    beginStep();
    this.toPlace(place, at && { chart: "timeline" });
    if (!at) return this.onMiss(this.recording.clock === null ? undefined : miss);
    this.charts.of("Timeline")!.zoomTo(at);
    focusAfterDrawing("Charts");
  }

  toTab = (tab: ChartTab, request?: KeptRequest): void => {
    beginStep();
    if (tab === "Request") this.previewRequest(request!);
    else change({ chart: slugOf(tab) });
  };

  /** With `mustHaveEnded` it passes over the calls that hadn't ended, as the latencies do. */
  toSlowest = (fn: Code, mustHaveEnded: boolean = false): void => {
    const miss = isSampled(fn)
      ? "The timeline has no run of this function: it leaves out the shortest."
      : "The timeline has no call of this function: it leaves out short calls. A narrowed run records more of them.";
    const content = this.charts.of("Timeline")?.content;
    this.toTimeline(placeOf(fn), content && findSlowestCall(content, fn.id, mustHaveEnded), miss);
  };

  toWait = (site: WaitSite): void => {
    const content = this.charts.of("Timeline")?.content;
    const miss =
      site.count > 0 && site.maxMs === 0
        ? "Every wait here was shorter than a tick of the clock."
        : "The recording doesn't say when its longest wait was. One from a browser or an earlier release never does.";
    this.toTimeline(site, content && findWait(content, this.recording, site), miss);
  };

  toCopy = (total: CopyTotal): void => {
    const content = this.charts.of("Timeline")?.content;
    const at = content && findCopy(content, this.recording, total);
    this.toTimeline(placeOfCopies(this.recording, total), at, "The timeline has none of these copies.");
  };

  toModule = ({ file }: ModuleTime): void => {
    const top = this.recording.sampled?.find((fn) => fn.file === file && fn.name === TOP_NAME);
    const content = this.charts.of("Timeline")?.content;
    const at = top && content && findSlowestCall(content, top.id);
    const miss = "No sample caught its top-level code, so its time went on loading, or on what it imports.";
    this.toTimeline({ file, line: 1, functionId: null }, at, miss);
  };

  /** Leaves the focus in the table, so that the arrows go through the stalls. */
  previewStall = (stall: Stall): void => {
    if (this.charts.tab !== "Timeline") beginStep();
    this.toPlace(placeOfStall(this.recording, stall), { chart: "timeline" });
    const timeline = this.charts.of("Timeline")!;
    timeline.zoomTo(findStall(timeline.content, this.recording, stall));
  };

  toStall = (stall: Stall): void => {
    beginStep();
    this.previewStall(stall);
    focusAfterDrawing("Charts");
  };

  /** To the call path that made most of the site's objects. */
  toAllocations = (site: AllocationSite): void => {
    beginStep();
    this.charts.configure({ direction: null, thread: null, class: null });
    this.toPlace(site, { chart: "allocations" });
    const state = this.charts.of("Allocations");
    const found = state?.content.search?.(
      ({ kind, name, file, line }) =>
        kind === "site" && name === `new ${site.className}` && file === site.file && line === site.line,
    );
    if (found?.count) state!.bringOut(found.boxAt(0));
    focusAfterDrawing("Charts");
  };

  previewRequest = (request: KeptRequest): void => {
    if (this.charts.tab !== "Request") beginStep();
    const place = addressOfPlace(this.recording, placeOfCause(this.recording, request));
    this.toPlace(undefined, { ...place, chart: "request", request: request.id, step: null, steps: null });
  };

  toRequest = (request: KeptRequest): void => {
    beginStep();
    this.previewRequest(request);
    focusAfterDrawing("Charts");
  };
}
