import { printable } from "./printable.ts";

const RESERVED = /[%|*,\p{Cc}\u2028\u2029\ufeff]|\p{Surrogate}|^\s|\s$/gu;

function percentEncode(character: string): string {
  // A lone surrogate has no UTF-8 form, so it is written as its code unit.
  if (!character.isWellFormed()) return `%u${character.charCodeAt(0).toString(16).toUpperCase()}`;
  const encoded = encodeURIComponent(character);
  return encoded === character ? `%${character.charCodeAt(0).toString(16).toUpperCase()}` : encoded;
}

/** A function's line in a candidate list: `file|name`, with the characters that a list reserves percent-encoded. */
export function formatFunctionKey({ file, name }: { file: string; name: string }): string {
  const repeat = /~\d+$/.exec(name)?.[0] ?? "";
  const base = name.slice(0, name.length - repeat.length);
  const encodedFile = file.replace(RESERVED, percentEncode).replace(/^#|[~\\]/g, percentEncode);
  return `${encodedFile}|${base.replace(RESERVED, percentEncode).replace(/~/g, percentEncode)}${repeat}`;
}

const LONGEST_LABEL = 60;

/**
 * A function's name for people: `(top)>app.get~3 "/users/:id"`. The name comes first and whole, because flags and lists
 * take that. A long label loses its middle, since routes and test names often differ only at the end.
 */
export function labelledName({ name, label }: { name: string; label?: string | null | undefined }): string {
  if (label === undefined || label === null) return name;
  const characters = Array.from(label);
  if (characters.length > LONGEST_LABEL)
    characters.splice(LONGEST_LABEL / 2, characters.length - LONGEST_LABEL + 1, "…");
  return `${name} "${printable(characters.join(""))}"`;
}
