// The part of the Node runtime that shares the program's realm: the recorder, which V8 can only inline from here.
import "./require-room.ts";
import { isOn, say } from "@tickflame/run";
import type { Prepared } from "@tickflame/run/code-cache/load";
import type { NodeRuntime, Sources } from "../api.ts";
import { tracing } from "../record/allocations.ts";
import { watching } from "../record/call-watcher.ts";
import { clock, observeExactly, peekUs, readUs, untimed } from "../record/clock.ts";
import { recordCopy } from "../record/copies.ts";
import { recordCollection } from "../record/events.ts";
import { guardProbes } from "../record/guard.ts";
import { makeRuntime } from "../record/runtime.ts";
import { buffer, floats, platform } from "../record/state.ts";
import { captureExactClock } from "./exact-clock.ts";
import { addNodeProbes } from "./node-probes.ts";
import { otherRuntime } from "./other-runtimes.ts";
import { watchSettling } from "./plain-returns.ts";
import { captureRealm } from "./realm.ts";
import type { Recorder, Session } from "./session.ts";
import { isOnSampleClock, messageOf } from "@tickflame/profile/model";
import { makeLocatingProbes } from "./locating-probes.ts";
import { NOW } from "../layout.ts";

export function createRuntime(sources: Sources, preparedSession?: Prepared): NodeRuntime {
  const realm = captureRealm();
  const recorder: Recorder = {
    buffer,
    clock,
    readUs,
    observeExactly,
    peekUs,
    untimed,
    recordCopy,
    recordCollection,
    watchCalls: (watcher) => void (watching.watcher = watcher),
    asOwnWork: (work) => work(),
  };
  const wantsSampler = isOn("sampler");
  const wantsRequests = isOn("requests");
  let opened: Session | undefined;
  let hasFailed = false;
  function session(): Session {
    try {
      opened ??= realm
        .evaluate<typeof import("./session.ts")>(sources.session, preparedSession)
        .openSession(recorder, realm, sources);
      return opened;
    } catch (error) {
      // An instrumented file runs on without probes, and says nothing. After an overflow, the next try may succeed.
      if (!hasFailed && !(error instanceof RangeError)) {
        hasFailed = true;
        say(`nothing will be recorded, because the runtime could not start: ${messageOf(error)}`);
      }
      throw error;
    }
  }

  let hasRefusedRequests = false;
  function followRequests(): ReturnType<Session["followRequests"]> | undefined {
    if (!otherRuntime) return session().followRequests();
    if (!hasRefusedRequests) session().warn(`warning: requests are followed only on Node, and this is ${otherRuntime}`);
    hasRefusedRequests = true;
    return undefined;
  }

  platform.nowMs = captureExactClock();
  platform.drain = () => untimed(session().drain);
  platform.canTick = () => session().canTick();
  platform.wakeHelper = () => session().wakeHelper();
  platform.pulse = () => session().pulse();
  platform.readBusyUs = () => session().readBusyUs();
  platform.blockedUs = (sinceUs, waitedUs) => {
    const us = opened?.sampler?.stalls.blockedUs(sinceUs, floats[NOW]) ?? 0;
    return us < waitedUs ? us : waitedUs;
  };
  platform.adoptFile = (probes, firstFunction, firstSite, file) => {
    const { 1: functionCount, 4: settings, 5: given } = file;
    addNodeProbes(probes, firstFunction, firstSite, file);
    if (wantsRequests || settings.requests) followRequests()?.calls.addFile(firstFunction, firstSite, file[3]);
    if (settings.guarded) guardProbes(probes, firstFunction, functionCount, firstSite);
    if (isOnSampleClock(settings) || (wantsSampler && settings.mode !== "count")) session().startSampler(settings);
    const places = session().sampler?.places;
    if (!places || (given && places.takeFromFile(firstFunction, given))) return probes;
    return makeLocatingProbes(probes, functionCount, (id, probe) =>
      untimed(() => places.locateCaller(firstFunction + id, probe)),
    );
  };
  tracing.lookups = {
    isProxy: process.getBuiltinModule("node:util").types.isProxy,
    declareClass: (id, name, source) => untimed(() => session().saveClass(id, name, source)),
  };
  const { start, ...runtime } = makeRuntime({
    start: () => session().start(),
    saveNames: (first, firstSite, key, settings, table) => session().saveNames(first, firstSite, key, settings, table),
    saveMark: (name, timeUs) => session().saveMark(name, timeUs),
    flush: () => session().flush(),
    warn: (text) => session().warn(text),
  });
  if (wantsRequests) {
    watchSettling();
    followRequests();
  }
  if (isOn("copies")) session().watchCopies();
  return {
    ...runtime,
    pause() {
      runtime.pause();
      opened?.notePaused();
    },
    resume() {
      runtime.resume();
      opened?.notePaused();
    },
    startSampler1: (settings, ownFolder) =>
      untimed(() => {
        start();
        session().startSampler(settings, ownFolder);
      }),
    loadNotes1: () => opened?.sampler?.loads,
    interrupt1: () => opened?.interrupt(),
    noteLoss1: (loss) => opened?.noteLoss(loss) ?? false,
    settle1() {
      opened?.settle();
      runtime.flush();
    },
    finish1: () => opened?.finish() ?? false,
    readRecording1: () => untimed(() => session().readRecording()),
  };
}
