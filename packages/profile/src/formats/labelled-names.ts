import { labelledName } from "../model/function-key.ts";
import type { Profile } from "../model/profile.ts";

/** Other tools have no place for a label but the name. */
export const markLabelled = ({ functions }: Pick<Profile, "functions">): Profile["functions"] =>
  functions.map((fn) => (fn.label ? { ...fn, name: labelledName(fn) } : fn));
