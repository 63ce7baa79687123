import { render } from "preact";
import { openAddress } from "../address.ts";
import { guardFocus } from "../focus.ts";
import { loadRecording } from "../recording.ts";
import { App } from "./app.tsx";
import { titleOf } from "./header.tsx";

const container = document.getElementById("app")!;
loadRecording().then(
  (recording) => {
    document.title = `${titleOf(recording)} · tickflame`;
    openAddress(recording.id);
    guardFocus(container);
    container.replaceChildren();
    render(<App recording={recording} />, container);
  },
  (error: unknown) => {
    container.firstElementChild!.textContent = `This page is damaged, or the browser is too old to read it (${error}).`;
  },
);
