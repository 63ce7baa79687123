// Sends the thread's recording to the dev server as it grows.
import { joinRecords } from "@tickflame/profile/journal";
import { untimed } from "../record/clock.ts";
import { platform } from "../record/state.ts";
import { activityOf } from "../save/snapshot.ts";
import { findRuntime } from "./find-runtime.ts";
import { checkpoint, journal, memory } from "./runtime.ts";
import { scope } from "./scope.ts";

/** The path to post to, with the server's token in its query. The server defines it as it serves this file. */
declare const DEV_ENDPOINT: string;

const INTERVAL_MS = 250;
/** Saving from inside a long task is what a hung page leaves behind, and it costs the task time. */
const BUSY_INTERVAL_MS = 1000;
/** Browsers let this much outlive a page or a worker, in all. */
const KEEPALIVE_BYTES = 65_536;
const MOST_JOURNAL_BYTES = 16 * 2 ** 20;
const MOST_MESSAGES_PER_INTERVAL = 4;
/** A busy server may close a connection that it took for idle, with a request on the way. */
const MOST_TRIES = 3;
/** What a proxy answers in its place. */
const SERVER_IS_AWAY = [502, 503, 504];

// Taken before the program can fake or watch them.
const { fetch, setInterval } = globalThis;
const origin = `${scope.location?.origin}`;
const url = `${origin}${DEV_ENDPOINT}&thread=${Math.random().toString(36).slice(2)}`;

/** How many of the journal's records the server is known to have. */
let delivered = 0;
let sequence = 0;
let inFlight = 0;
let keptAliveBytes = 0;
let sentActivity = Number.NaN;
let sentMs = 0;
let messagesLeft = MOST_MESSAGES_PER_INTERVAL;
let refused = false;
/** Of the latest requests, in a row. */
let failures = 0;

/** A request holds all that isn't known to have arrived, so one that is lost or overtaken does no harm. */
async function post(complete: boolean): Promise<void> {
  const snapshot = checkpoint(complete);
  let end = delivered;
  for (let bytes = 0; end < journal.length && bytes < MOST_JOURNAL_BYTES; end++) bytes += journal[end].length;
  const isWhole = end === journal.length;
  const body = joinRecords([...journal.slice(delivered, end), ...(isWhole ? snapshot : [])]);
  const keepalive = keptAliveBytes + body.length <= KEEPALIVE_BYTES;
  if (keepalive) keptAliveBytes += body.length;
  inFlight++;
  try {
    const response = await fetch(`${url}&from=${delivered}&sequence=${++sequence}`, {
      method: "POST",
      // Behind a proxy, this is how the server knows its own page.
      headers: { "tickflame-origin": origin },
      body,
      keepalive,
    });
    const reason = await response.text();
    const isRefusal = !response.ok && !SERVER_IS_AWAY.includes(response.status);
    if (response.ok) delivered = Math.max(delivered, end);
    else if (isRefusal && !refused) console.warn(`tickflame: the dev server no longer saves this recording. ${reason}`);
    refused ||= isRefusal;
    failures = response.ok ? 0 : failures + 1;
  } catch {
    failures++;
  }
  // After these tries the server is taken to be away, and the next change is sent with this one.
  if (failures === 0 ? !isWhole : failures < MOST_TRIES) sentActivity = Number.NaN;
  inFlight--;
  if (keepalive) keptAliveBytes -= body.length;
}

/** A page may be closed at any moment, so what it sends counts as its last unless more is known to be coming. */
function send(complete: boolean = true): Promise<void> | undefined {
  if (refused) return undefined;
  // `untimed` reads the clock, which may pulse. What that sent would come later, and mark the recording as unfinished.
  sentMs = Infinity;
  try {
    // It fails only if the stack is about to overflow, which is no concern of the program's error handlers.
    return untimed(() => post(complete).catch(() => {}));
  } finally {
    sentMs = platform.nowMs();
    sentActivity = complete ? activityOf(memory) : Number.NaN;
  }
}

function sendIfChanged(): void {
  if (activityOf(memory) !== sentActivity) send();
}

/** Resolves once the server has all that was recorded so far, or has stopped taking it. */
export async function settle(): Promise<void> {
  if (journal.length === 0) return;
  // Calls that are made meanwhile, on a timer say, must not keep this going.
  let end: number | undefined;
  for (let tries = 0; tries < MOST_TRIES; tries += failures > 0 ? 1 : 0) {
    const sent = send();
    end ??= journal.length;
    await sent;
    if (refused || (failures === 0 && delivered >= end)) return;
  }
  console.warn(`tickflame: calls are missing from the recording, because a request to ${origin} did not get through.`);
}

/** A worker is often terminated as soon as its answer arrives, and is given no warning. */
function sendBeforeMessages(): void {
  const { postMessage } = scope;
  if (typeof postMessage !== "function") return;
  scope.postMessage = new Proxy(postMessage, {
    apply(target, self, message) {
      if (messagesLeft > 0) sendIfChanged();
      else if (messagesLeft === 0) send(false);
      messagesLeft--;
      return Reflect.apply(target, self, message);
    },
  });
}

findRuntime({
  start() {
    setInterval(() => {
      messagesLeft = MOST_MESSAGES_PER_INTERVAL;
      if (inFlight === 0) sendIfChanged();
    }, INTERVAL_MS);
    scope.addEventListener("pagehide", sendIfChanged);
    scope.addEventListener("visibilitychange", sendIfChanged);
    if (!scope.document) sendBeforeMessages();
    // At once, because the server puts a thread in the run of the page that it served last.
    send(false);
  },
  flush: () => void send(),
  pulse() {
    if (inFlight < MOST_MESSAGES_PER_INTERVAL && platform.nowMs() - sentMs > BUSY_INTERVAL_MS) send(false);
  },
});
