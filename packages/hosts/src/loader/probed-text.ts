import { KEY_START } from "@tickflame/profile/model";

/** Loaders also make modules of styles, templates and images. */
export const SCRIPT_FILE: RegExp = /\.[cm]?[jt]sx?$/;

/** Tells without the parser. */
export const hasProbes = (code: string): boolean => code.includes(KEY_START);
