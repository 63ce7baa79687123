// Carries the notes of what loads from Node's hooks thread to the thread that the sampler runs in.
import { MessageChannel, type MessagePort, receiveMessageOnPort } from "node:worker_threads";
import type { Loader, LoadNotes } from "../loader/loader.ts";

type Note = Parameters<LoadNotes["note"]>;

/** The sampler keeps no more, and nobody reads the port if it has stopped. */
const MOST_NOTES = 100_000;

/** The end for the hooks thread. Nothing listens at the other, so the program's event loop doesn't turn for it. */
export function openNotesPort(loader: Loader): MessagePort | undefined {
  if (loader.pollNotes || !loader.wantsSampler) return undefined;
  const { port1, port2 } = new MessageChannel();
  loader.pollNotes = () => {
    const { notes } = loader;
    for (let got; notes && (got = receiveMessageOnPort(port1));) Reflect.apply(notes.note, notes, got.message);
  };
  return port2;
}

export function notesThrough(port: MessagePort): Loader["notes"] {
  let count = 0;
  return {
    begin() {},
    note(step, file, importer, size) {
      const monotonicUs = Number(process.hrtime.bigint() / 1000n);
      const note: Note = [step, file, importer, size, monotonicUs];
      if (++count > MOST_NOTES) return;
      port.postMessage(note);
      // The other thread does none of this work, and meanwhile compiles other files.
      if (step === "import") port.postMessage(["found", "", "", 0, monotonicUs] satisfies Note);
    },
  };
}
