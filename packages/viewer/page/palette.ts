// A file has a hue and each of its functions a shade of it. The file with the most self time gets flame orange.
import type { FunctionProfile } from "@tickflame/profile/model";
import type { Theme } from "./theme.ts";

const HUES = [55, 240, 160, 305, 200, 5, 120, 272];
const SHADES = 12;
const HUE_SPREAD = 50;
const FUNCTION_COLOURS = HUES.length * SHADES;

export const NEUTRAL = FUNCTION_COLOURS;
export const COLLECTION = FUNCTION_COLOURS + 1;
export const COPY = FUNCTION_COLOURS + 2;

export function assignColours(functions: FunctionProfile[]): Uint8Array {
  const weights = new Map<string, number>();
  for (const fn of functions) weights.set(fn.file, (weights.get(fn.file) ?? 0) + (fn.selfMs ?? fn.calls));
  const ranks = new Map([...weights].sort((a, b) => b[1] - a[1]).map(([file], rank) => [file, rank]));
  // Five shares no factor with the number of shades, so neighbours in a file, which often call each other, differ.
  return Uint8Array.from(functions, (fn) => (ranks.get(fn.file)! % HUES.length) * SHADES + ((fn.id * 5) % SHADES));
}

export function cssColour(colour: number, theme: Theme): string {
  const dark = theme === "dark";
  if (colour === NEUTRAL) return dark ? "oklch(0.68 0.015 260)" : "oklch(0.86 0.012 260)";
  if (colour === COLLECTION) return "oklch(0.72 0.04 270)";
  if (colour === COPY) return "oklch(0.76 0.12 195)";

  const family = Math.floor(colour / SHADES);
  const shade = (colour % SHADES) / (SHADES - 1) - 0.5;
  const lightness = (dark ? 0.745 : 0.815) + shade * 0.11;
  const chroma = family === 0 ? 0.125 : 0.095;
  return `oklch(${lightness} ${chroma} ${HUES[family] + shade * HUE_SPREAD * (family === 0 ? 1 : 0.6)})`;
}

/** What a canvas needs of a theme. */
export interface Inks {
  /** By palette index: red, green and blue as the low three bytes of an `ImageData` pixel. */
  pixels: Uint32Array;
  /** A whole pixel, with its alpha. */
  underlinePixel: number;
  background: string;
  raised: string;
  line: string;
  text: string;
  muted: string;
  accent: string;
  /** Text on a box of full colour. */
  label: string;
  font: string;
}

export function readInks(theme: Theme): Inks {
  const count = COPY + 1;
  const context = new OffscreenCanvas(count, 1).getContext("2d", { willReadFrequently: true })!;
  for (let colour = 0; colour < count; colour++) {
    context.fillStyle = cssColour(colour, theme);
    context.fillRect(colour, 0, 1, 1);
  }
  const style = getComputedStyle(document.documentElement);
  const variable = (name: string): string => style.getPropertyValue(`--${name}`);
  return {
    pixels: new Uint32Array(context.getImageData(0, 0, count, 1).data.buffer).map((pixel) => pixel & 0xffffff),
    underlinePixel: theme === "dark" ? 0xf0_ff_ff_ff : 0xb0_08_20_60,
    background: variable("background"),
    raised: variable("raised"),
    line: variable("line"),
    text: variable("text"),
    muted: variable("muted"),
    accent: variable("accent"),
    label: variable("on-box"),
    font: variable("font"),
  };
}
