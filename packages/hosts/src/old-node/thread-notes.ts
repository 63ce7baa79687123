// Carries the notes of what loads from Node's hooks thread to the thread that the sampler runs in.
import { MessageChannel, type MessagePort, receiveMessageOnPort } from "node:worker_threads";
import type { Loader } from "../loader/loader.ts";
import type { LoadNotes } from "../loader/script-notes.ts";

type Call = ["note", Parameters<LoadNotes["note"]>] | ["noteScript", Parameters<LoadNotes["noteScript"]>];

/** The sampler keeps no more, and nobody reads the port if it has stopped. */
const MOST_NOTES = 100_000;

/** The end for the hooks thread. Nothing listens at the other, so the program's event loop doesn't turn for it. */
export function openNotesPort(loader: Loader): MessagePort | undefined {
  if (loader.pollNotes || !loader.wantsSampler) return undefined;
  const { port1, port2 } = new MessageChannel();
  loader.pollNotes = () => {
    const { notes } = loader;
    for (let got; notes && (got = receiveMessageOnPort(port1));) {
      const { 0: method, 1: args }: Call = got.message;
      Reflect.apply(notes[method], notes, args);
    }
  };
  return port2;
}

export function notesThrough(port: MessagePort): Loader["notes"] {
  let count = 0;
  function send(...call: Call): void {
    if (++count <= MOST_NOTES) port.postMessage(call);
  }
  return {
    begin() {},
    noteScript: (...args) => send("noteScript", args),
    note(step, file, importer, size) {
      const monotonicUs = Number(process.hrtime.bigint() / 1000n);
      send("note", [step, file, importer, size, monotonicUs]);
      // The other thread does none of this work, and meanwhile compiles other files.
      if (step === "import") send("note", ["found", "", "", 0, monotonicUs]);
    },
  };
}
