import { labelledName, printable } from "@tickflame/profile/model";
import type { JSX } from "preact";
import { cssColour, NEUTRAL } from "./palette.ts";
import { formatPlace, type Place, type Recording } from "./recording.ts";

/** It has the lighter theme's shade in both, which is near enough to find the function in a chart. */
export function Swatch({ recording, id }: { recording: Recording; id: number }): JSX.Element {
  const backgroundColor = cssColour(recording.colours[id] ?? NEUTRAL, "light");
  return <i class={id >= recording.functions.length ? "swatch sampled" : "swatch"} style={{ backgroundColor }} />;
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
  return (
    <>
      <Swatch recording={recording} id={place?.functionId ?? -1} />
      <span class="name" title={printable(name) + label}>
        {printable(name)}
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
