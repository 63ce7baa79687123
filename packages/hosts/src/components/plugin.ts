// Vue and Svelte under Vite. Probes go into a component as it was written, so its functions have their own names and
// lines, and those that a compiler makes have none. The link to the runtime is added to what the compiler makes of it.
import path from "node:path";
import { messageOf } from "@tickflame/profile";
import { type EmbeddedScript, instrumentEmbedded, type InstrumentedEmbedded, linkTo } from "@tickflame/transform";
import type { Plugin } from "vite";
import { fileOf, type Instrumenter, RUNTIME } from "../instrumenter.ts";
import { printNote } from "../plugin-options.ts";
import { findScripts, isComponent } from "./find-scripts.ts";
import { hotReloadHooks } from "./hot-reload.ts";

/** With these, an id stands for one block of a component, or for its text or address. */
const NOT_THE_COMPONENT = /[?&](?:vue|svelte|raw|url|inline)(?:[&=]|$)/;

export interface HookContext {
  environment?: { plugins?: readonly Plugin[] };
}

interface Target {
  instrumenter: Instrumenter;
  /** How a module reaches the runtime. */
  kind: "global" | "module";
}

interface Host {
  targetOf(context: HookContext, isSsr: boolean | undefined): Target;
  onFile?(file: string, isInstrumented: boolean): void;
}

type Link = Pick<InstrumentedEmbedded, "prefix" | "header" | "footer">;

function scriptsOrWarning(code: string, file: string): EmbeddedScript[] {
  try {
    return findScripts(code, file);
  } catch (error) {
    const [cause] = messageOf(error).split("\n");
    printNote(`warning: ${path.relative(".", file)} is not recorded, because its scripts can't be found: ${cause}`);
    return [];
  }
}

/** They apply wherever the given plugin does. */
export function componentPlugins({ name, apply }: Plugin, { targetOf, onFile }: Host): Plugin[] {
  const links = { global: new Map<string, Link>(), module: new Map<string, Link>() };

  function addProbes(code: string, id: string, { instrumenter, kind }: Target): ReturnType<Instrumenter["attempt"]> {
    const { selection } = instrumenter;
    const filename = fileOf(id);
    const isWhole = isComponent(filename) && path.isAbsolute(filename) && !NOT_THE_COMPONENT.test(id);
    if (!isWhole || !selection?.includesFile(path.normalize(filename))) return undefined;
    const request = { filename, selection, runtime: kind === "global" ? { kind } : linkTo(RUNTIME) };
    const output = instrumenter.attempt(id, () => {
      const made = instrumentEmbedded(code, scriptsOrWarning(code, filename), request);
      if (made) links[kind].set(filename, { prefix: made.prefix, header: made.header, footer: made.footer });
      return made;
    });
    onFile?.(filename, output !== undefined);
    return output;
  }
  const transform: Plugin["transform"] = {
    order: "pre",
    handler(code, id, hook) {
      return addProbes(code, id, targetOf(this, hook?.ssr));
    },
  };
  const append = (part: "header" | "footer", order: "post" | null): Plugin["transform"] => ({
    order,
    handler(code, id, hook) {
      const link = isComponent(fileOf(id)) ? links[targetOf(this, hook?.ssr).kind].get(fileOf(id)) : undefined;
      return link && code.includes(link.prefix) ? { code: `${code}\n${link[part]}\n`, map: null } : undefined;
    },
  });
  const forHotReload = hotReloadHooks({
    hasProbes: (file) => links.module.has(file),
    withProbes: (code, file) => addProbes(code, file, targetOf({}, false))?.code ?? code,
  });
  return [
    { name: `${name}:components`, apply, enforce: "pre", transform, ...forHotReload },
    // Before Vite resolves the module's imports.
    { name: `${name}:component-header`, apply, enforce: "post", transform: append("header", null) },
    // After Svelte has kept the text that it compares to choose between a reload and new styles.
    { name: `${name}:component-footer`, apply, enforce: "post", transform: append("footer", "post") },
  ];
}
