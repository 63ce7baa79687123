import type { UserConfig } from "vite";

/** Not by the variable `VITEST`, which a dev server inherits from a test that starts it. */
export function isVitest({ plugins }: UserConfig): boolean {
  const all = [plugins as unknown].flat(Infinity) as ({ name?: string } | undefined)[];
  return all.some((plugin) => plugin?.name?.startsWith("vitest"));
}
