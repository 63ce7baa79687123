import { formatCount, formatMs, type KeptRequest, printable } from "@tickflame/profile/model";
import type { JSX } from "preact";
import { nameOf } from "../code.ts";
import type { Description } from "../chart/content.ts";
import { Disclosure } from "../controls.tsx";
import { Named } from "../named.tsx";
import { cssColour, NEUTRAL } from "../palette.ts";
import { formatPlace, type Recording } from "../recording.ts";
import { holderOf } from "../stalls.ts";
import { nameCulprit } from "./cause.ts";
import { canOpen, costMsOf, generalUrl, type Step } from "./steps.ts";

/** Deeper steps are indented no further, so that their names keep some room. */
const MAX_INDENT = 10;
/** Of more bars, each would be hidden by the gap before the next. */
const MOST_PARTED = 40;

const formatUs = (us: number): string => formatMs(us / 1000);

/** Whether a step may have had more times than were kept. */
const isPartial = ({ cut }: KeptRequest, { acts, total }: Step): boolean =>
  total ? total.count > acts.length : cut && acts.length > 1 && acts[0].kind !== "stall";

function formatTimes(request: KeptRequest, step: Step): string {
  if (step.total) return formatCount(step.total.count);
  return `${isPartial(request, step) ? "≥ " : ""}${formatCount(step.acts.length)}`;
}

function formatTime(request: KeptRequest, step: Step): string {
  const { acts, coveredUs } = step;
  if (acts[0].kind === "running") return formatMs(request.runningMs);
  const costs = acts.flatMap((act) => (act.kind === "stall" ? [costMsOf(act.stall)] : []));
  if (costs.length > 0) return formatMs(costs.reduce((sum, ms) => sum + ms));
  return `${isPartial(request, step) || acts.some((act) => act.pending) ? "≥ " : ""}${formatUs(coveredUs)}`;
}

function titleOf(recording: Recording, request: KeptRequest, { acts }: Step): string {
  const [act] = acts;
  if (act.kind === "running") return "Running";
  if (act.kind === "wait") return act.wait.kind;
  if (act.kind === "call") {
    const fn = recording.functions[act.call.functionId];
    return fn ? nameOf(fn) : "(unknown)";
  }
  if (act.kind === "outbound") {
    const { method, url } = act.outbound;
    const differ = acts.some((each) => each.kind === "outbound" && each.outbound.url !== url);
    return printable(`${method} ${differ ? generalUrl(url) : url}`);
  }
  if (acts.length > 1) return "Shorter stalls";
  return act.stall.ownMs > act.stall.blockedMs ? "Its own stall" : `Held up by ${nameCulprit(request, act.stall)}`;
}

export function describeStep(recording: Recording, request: KeptRequest, step: Step): Description {
  const { acts } = step;
  const [act] = acts;
  if (act.kind === "running") {
    return {
      title: "Running",
      facts: [["Ran", formatMs(request.runningMs)]],
      remark: "Only the longer stretches are drawn.",
    };
  }
  const durations = acts.map((each) =>
    each.kind === "stall" ? costMsOf(each.stall) * 1000 : each.endUs - each.startUs,
  );
  const facts: Description["facts"] =
    acts.length > 1
      ? [
          [isPartial(request, step) ? "Of the first" : "Times", formatCount(acts.length)],
          ["Mean", formatUs(durations.reduce((sum, us) => sum + us) / acts.length)],
          ["Max", formatUs(Math.max(...durations))],
        ]
      : [
          ["Took", `${act.pending ? "≥ " : ""}${formatUs(durations[0])}`],
          ["Start", formatUs(act.startUs - request.startUs)],
        ];
  const answers = acts.flatMap((each) =>
    each.kind === "outbound" ? [each.outbound.failed ? "failed" : (each.outbound.status ?? "none yet")] : [],
  );
  if (answers.length > 0) facts.push(["Status", [...new Set(answers)].join(", ")]);
  const holder = act.kind === "stall" && acts.length === 1 && holderOf(recording, recording.stalls![act.stall.stall]);
  if (holder) facts.push(["In", nameOf(holder)]);
  const ended = request.ending === "open" ? "recording" : "request";
  const remark = acts.some(({ pending }) => pending) ? `Under way when the ${ended} ended.` : undefined;
  return { title: titleOf(recording, request, step), facts, remark };
}

function StepName({ recording, request, step }: Pick<StepRowProps, "recording" | "request" | "step">): JSX.Element {
  const { acts, place, ordinal } = step;
  const [act] = acts;
  const fn = act.kind === "call" ? recording.functions[act.call.functionId] : undefined;
  if (ordinal && (act.kind === "call" || act.kind === "wait"))
    return <span class="name">no. {formatCount(ordinal)}</span>;
  if (fn) return <Named recording={recording} name={fn.name} place={place} />;
  const title = titleOf(recording, request, step);
  return (
    <>
      <span class={`name ${act.kind}`} title={title}>
        {title}
      </span>{" "}
      {place && act.kind !== "outbound" && (
        <span class="place" title={formatPlace(place)}>
          <bdi>{formatPlace(place)}</bdi>
        </span>
      )}
    </>
  );
}

/** Where a stretch lies along its request. */
export function positionIn(
  request: KeptRequest,
  { startUs, endUs }: { startUs: number; endUs: number },
): { left: string; width: string } {
  const percent = (us: number): string => `${(100 * us) / (request.endUs - request.startUs || 1)}%`;
  return { left: percent(startUs - request.startUs), width: percent(endUs - startUs) };
}

interface StepRowProps {
  recording: Recording;
  request: KeptRequest;
  step: Step;
  /** From 0. */
  index: number;
  selected: boolean;
  open: boolean;
  onSelect(): void;
  onOpen(open: boolean): void;
}

export function StepRow({
  recording,
  request,
  step,
  index,
  selected,
  open,
  onSelect,
  onOpen,
}: StepRowProps): JSX.Element {
  const { acts, depth, place } = step;
  const { kind } = acts[0];
  const bars = kind === "running" && request.runs.length === 0 ? [] : acts;
  const repeats = canOpen(step);
  const colour =
    kind === "call" ? cssColour(recording.colours[place?.functionId ?? -1] ?? NEUTRAL, "light") : undefined;
  return (
    <div
      id={selected ? "selected-step" : undefined}
      class="step"
      role="row"
      aria-rowindex={index + 2}
      aria-level={depth + 1}
      aria-selected={selected}
      aria-expanded={repeats ? open : undefined}
      onClick={onSelect}
      onDblClick={() => onOpen(!open)}
    >
      <div role="gridcell" class="text" style={{ "--depth": Math.min(depth, MAX_INDENT) }}>
        {repeats && <Disclosure open={open} label="Show each one" onToggle={() => onOpen(!open)} />}
        {repeats && <b class="badge">{formatTimes(request, step)} × </b>}
        <StepName recording={recording} request={request} step={step} />
      </div>
      <div role="gridcell" class="number">
        {formatTime(request, step)}
      </div>
      <div role="gridcell" class={acts.length > MOST_PARTED ? "bars dense" : "bars"}>
        {request.stalls.map((stall, at) => (
          <span key={at} class="stalled" style={positionIn(request, stall)} />
        ))}
        {bars.map((act, at) => (
          <i
            key={at}
            class={act.pending ? `${kind} pending` : kind}
            title={`${formatUs(act.endUs - act.startUs)}, from ${formatUs(act.startUs - request.startUs)}`}
            style={{ ...positionIn(request, act), backgroundColor: colour }}
          />
        ))}
      </div>
    </div>
  );
}
