// To choose how much to reload, the plugins of Vue and Svelte compare a component with its text on disk. That has no
// probes, so they would take an edit of markup or styles for one of the script, and the component would lose its state.
import fs from "node:fs";
import type { Plugin, ViteDevServer } from "vite";
import { fileOf } from "../instrumenter.ts";

const VUE_BLOCK = /\.vue\?vue&type=/;

interface Components {
  hasProbes(file: string): boolean;
  withProbes(code: string, file: string): string;
}

export function hotReloadHooks({ hasProbes, withProbes }: Components): Omit<Plugin, "name"> {
  /** A file's value is its transform, once that has begun. */
  const changed = new Map<string, Promise<unknown> | undefined>();
  let server: ViteDevServer | undefined;
  return {
    configureServer: (given) => void (server = given),
    watchChange: (file) => void (hasProbes(file) && changed.set(file, undefined)),
    // Svelte's plugin, up to version 5, compiles what it reads here. Vue's compares that only with earlier readings.
    handleHotUpdate: {
      order: "pre",
      handler(update) {
        const { file, read } = update;
        if (file.endsWith(".svelte") && hasProbes(file)) update.read = async () => withProbes(await read(), file);
      },
    },
    // Vue's reads the file for a block, and keeps that text, unless the component has been transformed since its edit.
    load: {
      order: "pre",
      async handler(id) {
        const file = fileOf(id);
        if (!server || !VUE_BLOCK.test(id) || !changed.has(file)) return;
        const { pluginContainer } = server;
        const transform = async (): Promise<unknown> => pluginContainer.transform(fs.readFileSync(file, "utf8"), file);
        // Vue reports a broken or missing file as it loads the block.
        changed.set(file, changed.get(file) ?? transform().catch(() => {}));
        await changed.get(file);
      },
    },
  };
}
