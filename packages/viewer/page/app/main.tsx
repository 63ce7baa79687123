import { render } from "preact";
import { openAddress } from "../address.ts";
import { guardFocus } from "../focus.ts";
import { loadRecording, type Recording } from "../recording.ts";
import { App } from "./app.tsx";
import { titleOf } from "./header.tsx";

/** Ids and positions hold only among pages of the same data, which a run that is still going adds to. */
function identityOf({ id, running, durationMs, comparison }: Recording): string {
  return [comparison?.before.id, id, running && Math.round(durationMs)].filter(Boolean).join("_");
}

const container = document.getElementById("app")!;
loadRecording().then(
  (recording) => {
    document.title = `${titleOf(recording)} · tickflame`;
    openAddress(identityOf(recording));
    guardFocus(container);
    container.replaceChildren();
    render(<App recording={recording} />, container);
  },
  (error: unknown) => {
    container.firstElementChild!.textContent = `This page is damaged, or the browser is too old to read it (${error}).`;
  },
);
