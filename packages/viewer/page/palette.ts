// A file has a hue and each of its functions a shade of it. The file with the most self time gets flame orange.
// Sampled code is paler, and in a dependency its hue is the package's.
import { GC_NAME } from "@tickflame/profile/model";
import { type Code, isSampled, weigher } from "./code.ts";
import type { Theme } from "./theme.ts";

const HUES = [55, 240, 160, 305, 200, 5, 120, 272];
const SHADES = 12;
const HUE_SPREAD = 50;
const FUNCTION_COLOURS = HUES.length * SHADES;

export const NEUTRAL = 2 * FUNCTION_COLOURS;
export const COLLECTION = NEUTRAL + 1;
export const COPY = NEUTRAL + 2;
export const STALL = NEUTRAL + 3;
export const WAIT = NEUTRAL + 4;
/** In a comparison. Each has this many shades, the faintest first. */
export const CHANGE_SHADES = 4;
export const GREW = NEUTRAL + 5;
export const SHRANK = GREW + CHANGE_SHADES;

export function assignColours(code: Code[]): Uint8Array {
  const isBuiltin = (each: Code): boolean => isSampled(each) && each.origin === "builtin";
  const groupOf = (each: Code): string => (isSampled(each) && each.origin !== "own" ? `\0${each.package}` : each.file);
  const hasSampled = code.some(isSampled);
  const weigh = weigher(code);
  const weights = new Map<string, number>();
  for (const each of code) {
    if (!isBuiltin(each)) weights.set(groupOf(each), (weights.get(groupOf(each)) ?? 0) + weigh(each));
  }
  const ranks = new Map([...weights].sort((a, b) => b[1] - a[1]).map(([group], rank) => [group, rank]));
  // Among dozens of packages, orange is kept for the heaviest.
  const hueOf = (rank: number): number =>
    hasSampled && rank > 0 ? 1 + ((rank - 1) % (HUES.length - 1)) : rank % HUES.length;
  return Uint8Array.from(code, (each) => {
    if (isBuiltin(each)) return each.name === GC_NAME ? COLLECTION : NEUTRAL;
    // Five shares no factor with the number of shades, so neighbours in a file, which often call each other, differ.
    const colour = hueOf(ranks.get(groupOf(each))!) * SHADES + ((each.id * 5) % SHADES);
    return isSampled(each) ? FUNCTION_COLOURS + colour : colour;
  });
}

export function cssColour(colour: number, theme: Theme): string {
  const dark = theme === "dark";
  if (colour === NEUTRAL) return dark ? "oklch(0.68 0.015 260)" : "oklch(0.86 0.012 260)";
  if (colour === COLLECTION) return "oklch(0.72 0.04 270)";
  if (colour === COPY) return "oklch(0.76 0.12 195)";
  if (colour === STALL) return "oklch(0.72 0.18 22)";
  if (colour === WAIT) return "oklch(0.76 0.11 250)";
  if (colour >= GREW) {
    const strength = (((colour - GREW) % CHANGE_SHADES) + 1) / CHANGE_SHADES;
    const lightness = dark ? 0.72 : 0.89 - 0.17 * strength;
    return `oklch(${lightness} ${0.025 + 0.145 * strength} ${colour < SHRANK ? 28 : 250})`;
  }

  const family = Math.floor(colour / SHADES) % HUES.length;
  const sampled = colour >= FUNCTION_COLOURS;
  const shade = ((colour % SHADES) / (SHADES - 1) - 0.5) * (sampled ? 0.6 : 1);
  const lightness = (dark ? 0.745 : 0.815) + shade * 0.11;
  const chroma = (family === 0 ? 0.125 : 0.095) * (sampled ? 0.7 : 1);
  return `oklch(${lightness} ${chroma} ${HUES[family] + shade * HUE_SPREAD * (family === 0 ? 1 : 0.6)})`;
}

/** What a canvas needs of a theme. */
export interface Inks {
  /** By palette index: red, green and blue as the low three bytes of an `ImageData` pixel. */
  pixels: Uint32Array;
  /** A whole pixel, with its alpha. */
  underlinePixel: number;
  /** Laid over sampled code. */
  stripes: CanvasPattern;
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

function makeStripes(theme: Theme): CanvasPattern {
  const size = 6;
  const tile = new OffscreenCanvas(size, size);
  const context = tile.getContext("2d")!;
  context.fillStyle = theme === "dark" ? "#ffffff38" : "#ffffff70";
  for (let x = 0; x < size; x++) for (const y of [size - 1 - x, (size - x) % size]) context.fillRect(x, y, 1, 1);
  return context.createPattern(tile, "repeat")!;
}

export function readInks(theme: Theme): Inks {
  const count = SHRANK + CHANGE_SHADES;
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
    stripes: makeStripes(theme),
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
