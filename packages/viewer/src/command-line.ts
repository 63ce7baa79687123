import path from "node:path";
import type { Profile } from "@tickflame/profile";

/** Node makes a script's path absolute. From the root it is shorter, and says less about the machine. */
export function commandFromRoot({ command, root }: Profile): string[] {
  return command.map((word) => (root && word.startsWith(root + path.sep) ? word.slice(root.length + 1) : word));
}
