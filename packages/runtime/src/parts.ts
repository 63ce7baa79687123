// How the embedded parts of the runtime are compiled. These are functions, because `index.ts` needs them hoisted.
import type { OwnCode } from "@tickflame/run/code-cache/load";

export function recorderCode(source: string): OwnCode {
  return { filename: "tickflame/dist/runtime/recorder.cjs", parameters: ["module", "require"], source };
}

/** For a part that has a realm of its own. */
export function realmCode(source: string): OwnCode {
  const parameters = ["module", "require", "process", "TextEncoder", "TextDecoder"];
  return { filename: "tickflame/dist/runtime/session.cjs", parameters, source };
}
