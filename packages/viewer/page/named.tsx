import { labelledName, printable } from "@tickflame/profile/model";
import type { JSX } from "preact";
import { isSampled } from "./code.ts";
import { cssColour, NEUTRAL } from "./palette.ts";
import { formatPlace, type Place, type Recording } from "./recording.ts";

/** It has the lighter theme's shade in both, which is near enough to find the function in a chart. */
export function Swatch({ recording, id }: { recording: Recording; id: number }): JSX.Element {
  const backgroundColor = cssColour(recording.colours[id] ?? NEUTRAL, "light");
  return (
    <i
      class={id in recording.allCode && isSampled(recording.allCode[id]) ? "swatch sampled" : "swatch"}
      style={{ backgroundColor }}
    />
  );
}

interface NamedProps {
  recording: Recording;
  name: string;
  place?: Place;
  /** Of a function that has no frame id. */
  label?: string | null;
}

/** `name` ends in that of the place's function, and is followed by its label. Short of room, the name gives way first. */
export function Named({ recording, name, place, label: given }: NamedProps): JSX.Element {
  const where = place ? formatPlace(place) : "";
  const label = labelledName({ name: "", label: given ?? recording.functions[place?.functionId ?? -1]?.label });
  // Callbacks of one function differ only at the end, so the start is cut first.
  const cut = name.startsWith("RegExp: ") ? 0 : name.lastIndexOf(">", name.length - 2) + 1;
  return (
    <>
      <Swatch recording={recording} id={place?.functionId ?? -1} />
      <span class="name" title={printable(name) + label}>
        {cut > 0 && <span class="outer">{printable(name.slice(0, cut))}</span>}
        <span>{printable(name.slice(cut))}</span>
      </span>
      {label && (
        <span class="label" title={label.trim()}>
          {label}
        </span>
      )}{" "}
      <span class="place" title={where}>
        <bdi>{where}</bdi>
      </span>
    </>
  );
}
