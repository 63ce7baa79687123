import { formatCount, formatMs, type KeptRequest, printable } from "@tickflame/profile/model";
import type { JSX } from "preact";
import { nameOf } from "../code.ts";
import type { Description } from "../chart/content.ts";
import { Disclosure } from "../controls.tsx";
import { Named } from "../named.tsx";
import { cssColour, NEUTRAL } from "../palette.ts";
import { formatPlace, type Recording } from "../recording.ts";
import { holderOf } from "../stalls.ts";
import { generalUrl, type Step } from "./steps.ts";

/** Deeper steps are indented no further, so that their names keep some room. */
const MAX_INDENT = 10;

const formatUs = (us: number): string => formatMs(us / 1000);

function titleOf(recording: Recording, { acts }: Step): string {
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
  const { ownMs, blockedMs, heldBy } = act.stall;
  if (ownMs > blockedMs) return "Its own stall";
  return `Held up by ${heldBy ? printable(`${heldBy.method} ${heldBy.route}`) : "a stall"}`;
}

export function describeStep(recording: Recording, request: KeptRequest, step: Step): Description {
  const { acts } = step;
  const [act] = acts;
  const durations = acts.map(({ startUs, endUs }) => endUs - startUs);
  const facts: Description["facts"] =
    acts.length > 1
      ? [
          ["Times", formatCount(acts.length)],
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
  const holder = act.kind === "stall" && holderOf(recording, recording.stalls![act.stall.stall]);
  if (holder) facts.push(["In", nameOf(holder)]);
  const remarks = [
    act.kind === "running" && "Only the longer stretches are drawn.",
    acts.some(({ pending }) => pending) &&
      `Under way when the ${request.ending === "open" ? "recording" : "request"} ended.`,
  ];
  return { title: titleOf(recording, step), facts, remark: remarks.filter(Boolean).join(" ") };
}

function StepName({ recording, step }: { recording: Recording; step: Step }): JSX.Element {
  const { acts, place, ordinal } = step;
  const [act] = acts;
  const fn = act.kind === "call" ? recording.functions[act.call.functionId] : undefined;
  if (ordinal && act.kind !== "outbound") return <span class="name">no. {formatCount(ordinal)}</span>;
  if (fn) return <Named recording={recording} name={fn.name} place={place} />;
  const title = titleOf(recording, step);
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
  const repeats = acts.length > 1 && kind !== "running";
  const colour =
    kind === "call" ? cssColour(recording.colours[place?.functionId ?? -1] ?? NEUTRAL, "light") : undefined;
  const pending = acts.some((act) => act.pending);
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
        {repeats && <b class="badge">{formatCount(acts.length)} × </b>}
        <StepName recording={recording} step={step} />
      </div>
      <div role="gridcell" class="number">
        {kind === "running" ? formatMs(request.runningMs) : `${pending ? "≥ " : ""}${formatUs(step.coveredUs)}`}
      </div>
      <div role="gridcell" class="bars">
        {request.stalls.map((stall, at) => (
          <span key={at} class="stalled" style={positionIn(request, stall)} />
        ))}
        {acts.map((act, at) => (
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
