import { formatMs, type KeptRequest, printable } from "@tickflame/profile/model";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { change, textAt } from "../address.ts";
import { Facts } from "../chart/chart.tsx";
import type { Place, Recording } from "../recording.ts";
import { useSize } from "../use-size.ts";
import { useVisibleRows } from "../use-visible-rows.ts";
import { causeOf, stepOfCause } from "./cause.ts";
import { describeStep, StepRow } from "./step-row.tsx";
import { canOpen, listSteps, outlineRequest, type Step } from "./steps.ts";

interface WaterfallProps {
  recording: Recording;
  request: KeptRequest;
  onPlace(place: Place): void;
  onRequest(request: KeptRequest): void;
}

/** Also in the styles. */
const STEP_PX = 22;
const LEAST_TICK_PX = 64;

export function Ending({ request: { ending, status } }: { request: KeptRequest }): JSX.Element {
  return <span class={ending === "finished" && status! < 500 ? "badge plain" : "badge"}>{status ?? ending}</span>;
}

function Heading({ recording, request }: Pick<WaterfallProps, "recording" | "request">): JSX.Element {
  const { method, path, startUs, endUs, ending, runningMs, blockedMs, traceparent } = request;
  const route = recording.requests!.routes.find((each) => each.method === method && each.route === request.route);
  const facts = {
    Took: `${ending === "open" ? "≥ " : ""}${formatMs((endUs - startUs) / 1000)}`,
    "Route's p50": route?.p50Ms && formatMs(route.p50Ms),
    Ran: formatMs(runningMs),
    "Held up": blockedMs && formatMs(blockedMs),
    Id: printable(request.id),
    traceparent: traceparent && printable(traceparent),
  };
  const [title, text] = [`${method} ${path}`, causeOf(recording, request).text].map(printable);
  return (
    <div class="figures request">
      <div>
        <h2 title={title}>{title}</h2> <Ending request={request} />
        <p title={text}>{text}</p>
      </div>
      <dl>
        {Object.entries(facts).map(
          ([name, value]) =>
            !!value && (
              <div key={name}>
                <dt>{name}</dt> <dd>{value}</dd>{" "}
              </div>
            ),
        )}
      </dl>
    </div>
  );
}

function Axis({ durationUs }: { durationUs: number }): JSX.Element {
  const axis = useRef<HTMLDivElement>(null);
  const { width } = useSize(axis);
  const leastUs = (durationUs * LEAST_TICK_PX) / width;
  const decadeUs = 10 ** Math.floor(Math.log10(leastUs));
  const stepUs = decadeUs * ([1, 2, 5].find((factor) => factor * decadeUs >= leastUs) ?? 10);
  // A tick needs room for its text before the end.
  const count = Math.ceil((durationUs - 0.7 * leastUs) / stepUs) || 0;
  return (
    <div role="columnheader" class="bars" aria-label="Time since the request began" ref={axis}>
      {Array.from({ length: count }, (_, tick) => (
        <small key={tick} style={{ left: `${(100 * tick * stepUs) / durationUs}%` }}>
          {formatMs((tick * stepUs) / 1000)}
        </small>
      ))}
    </div>
  );
}

export function Waterfall({ recording, request, onPlace, onRequest }: WaterfallProps): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  const opened = useMemo(() => new Set(textAt("steps").split("\t").filter(Boolean)), [textAt("steps")]);
  const causeKey = useMemo(() => stepOfCause(recording, request)?.key, [recording, request]);
  const chosenKey = textAt("step") || causeKey;
  const steps = useMemo(() => listSteps(outlineRequest(recording, request, opened)), [recording, request, opened]);
  const { first, past } = useVisibleRows(scroller, steps.length, STEP_PX);
  const chosenAt = steps.findIndex(({ key }) => key === chosenKey);
  const chosen: Step | undefined = steps[chosenAt];
  const act = chosen?.acts.length === 1 ? chosen.acts[0] : undefined;
  const culprit = recording.requests!.kept.find(({ id }) => act?.kind === "stall" && id === act.stall.heldBy?.id);

  // What the first step waited for is below it.
  useLayoutEffect(() => {
    scroller.current!.scrollTop = (chosenAt + 4) * STEP_PX - scroller.current!.clientHeight;
  }, [request]);
  useLayoutEffect(() => {
    if (chosenAt < 0) return;
    const { scrollTop, clientHeight } = scroller.current!;
    // The heading covers the first row's worth of the view.
    const top = chosenAt * STEP_PX;
    scroller.current!.scrollTop = Math.min(top, Math.max(scrollTop, top + 2 * STEP_PX - clientHeight));
  }, [request, chosenKey]);

  function choose({ key, place }: Step): void {
    change({ step: key });
    if (place) onPlace(place);
  }
  function setOpen(step: Step, open: boolean): void {
    if (!canOpen(step)) return;
    const keys = open ? [...opened, step.key] : [...opened].filter((key) => key !== step.key);
    change({ steps: keys.join("\t") });
  }
  function pressKey(event: KeyboardEvent): void {
    const page = Math.floor(scroller.current!.clientHeight / STEP_PX) - 1;
    const by = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity }[event.key];
    if (by !== undefined) choose(steps[Math.max(0, Math.min(steps.length - 1, chosenAt + by))]);
    else if (!chosen) return;
    else if (event.key === "Enter" && culprit) onRequest(culprit);
    else if (event.key === "Enter") setOpen(chosen, !opened.has(chosen.key));
    else if (event.key === "ArrowRight") setOpen(chosen, true);
    else if (event.key !== "ArrowLeft") return;
    else if (opened.has(chosen.key)) setOpen(chosen, false);
    else choose(steps.findLast(({ depth }, at) => at < chosenAt && depth < chosen.depth) ?? chosen);
    event.preventDefault();
  }

  return (
    <>
      <Heading recording={recording} request={request} />
      {request.cut && <p class="notice">Only its first steps are drawn. The source has all of its waits.</p>}
      <div
        class="waterfall"
        ref={scroller}
        role="treegrid"
        tabIndex={0}
        aria-label="What the request did"
        aria-rowcount={steps.length + 1}
        aria-activedescendant={chosenAt >= first && chosenAt < past ? "selected-step" : undefined}
        onKeyDown={pressKey}
      >
        <div class="step head" role="row" aria-rowindex={1}>
          <div role="columnheader" class="text">
            Step
          </div>
          <div role="columnheader" class="number" title="From start to end. What overlaps counts once">
            Time
          </div>
          <Axis durationUs={request.endUs - request.startUs} />
        </div>
        <div role="rowgroup" style={{ height: `${steps.length * STEP_PX}px`, paddingTop: `${first * STEP_PX}px` }}>
          {steps.slice(first, past).map((step, offset) => (
            <StepRow
              key={step.key}
              recording={recording}
              request={request}
              step={step}
              index={first + offset}
              selected={step === chosen}
              open={opened.has(step.key)}
              onSelect={() => choose(step)}
              onOpen={(open) => setOpen(step, open)}
            />
          ))}
        </div>
        {request.calls.length + request.waits.length + request.outbound.length === 0 && (
          <p class="empty">It called no async function of yours, and made no outbound call.</p>
        )}
      </div>
      <div class="status" role="status">
        {culprit && (
          <button class="link" title="The request that held the event loop (Enter)" onClick={() => onRequest(culprit)}>
            Show that request
          </button>
        )}
        {chosen ? <Facts {...describeStep(recording, request, chosen)} /> : "Click a step for its line."}
      </div>
    </>
  );
}
