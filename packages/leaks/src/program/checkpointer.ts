// The part that runs in the watched thread. It analyses nothing, so that it adds next to nothing to the heap.
import fs from "node:fs";
import { Session } from "node:inspector";
import { writeHeapSnapshot } from "node:v8";
import { threadId } from "node:worker_threads";
import { messageOf } from "@tickflame/profile";
import type { Local } from "../heap/reach.ts";
import { type AgentSettings, type Message, messageFile, type Questions, questionsFile } from "../protocol.ts";
import { receive, send, type Sender, snapshotFile } from "../protocol.ts";

const POLL_MS = 4;
const LENGTH_IN_DESCRIPTION = /\((\d+)\)$/;
const { existsSync } = fs;
const sleeper = new Int32Array(new SharedArrayBuffer(4));

/** The watcher looks for this function in each snapshot, and knows by its id whether ids are still comparable. */
function tickflameIdMarker(): void {}

export function sleep(ms: number): void {
  Atomics.wait(sleeper, 0, 0, ms);
}

export class Checkpointer {
  /** In this thread, so it opens no port, and answers at once. */
  readonly session: Session = new Session();
  readonly marker: () => void = tickflameIdMarker;
  readonly #settings: AgentSettings;
  readonly #sender: Sender = { pid: process.pid, threadId, key: `${process.pid}-${threadId}-${Date.now()}` };
  #sent = 0;
  #taken = 0;
  #connected = false;
  #debugging = false;

  constructor(settings: AgentSettings) {
    this.#settings = settings;
  }

  get done(): boolean {
    return this.#taken >= this.#settings.total;
  }

  get watcherIsGone(): boolean {
    return !existsSync(this.#settings.folder);
  }

  /** Never throws: with the watcher gone there is nobody to tell. */
  tell(message: Message): void {
    try {
      send(messageFile(this.#settings.folder, this.#sender, this.#sent++), { ...message, sender: this.#sender });
    } catch {
      this.#taken = Infinity;
    }
  }

  /** Gives undefined if the command failed, as it does for an object that has gone. */
  post<Result>(method: string, params?: object): Result | undefined {
    if (!this.#connected) this.session.connect();
    this.#connected = true;
    let result: Result | undefined;
    this.session.post(method, params, (error, value) => (result = error ? undefined : (value as Result)));
    return result;
  }

  enableDebugger(): void {
    this.post("Debugger.enable", { maxScriptsCacheSize: 0 });
    this.#debugging = true;
  }

  /** Returns when the watcher has read the snapshot, so the disk never holds more than one for each thread. */
  take(readLocals: () => Local[] = () => []): void {
    if (this.done) return;
    if (this.#taken++ < this.#settings.skip) return this.tell({ type: "skipped" });
    try {
      // While a session is connected, V8 keeps whatever is given to console.log.
      this.post("Runtime.discardConsoleEntries");
      writeHeapSnapshot(snapshotFile(this.#settings.folder, this.#sender));
      this.tell({ type: "snapshot", locals: readLocals() });
      const file = questionsFile(this.#settings.folder, this.#sender);
      while (!existsSync(file) && !this.watcherIsGone) sleep(POLL_MS);
      const { scriptIds, objectIds } = receive<Questions>(file);
      this.tell({ type: "answers", lengths: this.#lengthsOf(objectIds), sources: this.#sourcesOf(scriptIds) });
    } catch (error) {
      this.tell({ type: "failed", reason: messageOf(error) });
      this.#taken = Infinity;
    }
  }

  #sourcesOf(scriptIds: number[]): [number, string][] {
    const borrowsDebugger = scriptIds.length > 0 && !this.#debugging;
    if (borrowsDebugger) this.post("Debugger.enable");
    const sources = scriptIds.map((id): [number, string] => [
      id,
      this.post<{ scriptSource: string }>("Debugger.getScriptSource", { scriptId: String(id) })?.scriptSource ?? "",
    ]);
    if (borrowsDebugger) this.post("Debugger.disable");
    return sources;
  }

  /** Asks V8 and not the object, so that none of the program's getters run. */
  #lengthsOf(objectIds: number[]): [number, number][] {
    type Remote = { result: { objectId: string; subtype?: string; description: string; value: number } };
    const objectGroup = "tickflame";
    const lengths = objectIds.flatMap((id): [number, number][] => {
      const object = this.post<Remote>("HeapProfiler.getObjectByHeapObjectId", { objectId: String(id), objectGroup });
      if (!object) return [];
      const { objectId, subtype, description } = object.result;
      if (subtype) return [[id, Number(LENGTH_IN_DESCRIPTION.exec(description)?.[1] ?? 0)]];
      const functionDeclaration = "function () { return Reflect.ownKeys(this).length; }";
      return [[id, this.post<Remote>("Runtime.callFunctionOn", { objectId, functionDeclaration })?.result.value ?? 0]];
    });
    this.post("Runtime.releaseObjectGroup", { objectGroup });
    return lengths;
  }

  /** V8 forgets the objects' ids when a session ends, so this comes after the last checkpoint. */
  close(): void {
    this.#taken = Infinity;
    this.session.disconnect();
  }
}
