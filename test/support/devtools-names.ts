// A program that uses every name which DevTools' importer may take for one of Chrome's. The matrix has it too.
import fs from "node:fs";
import path from "node:path";

/** Every word in quotes in the importer's source, of the package `@paulirish/trace_engine`. */
export function namesKnownTo(packageFolder: string): string[] {
  const folder = path.join(packageFolder, "models/trace");
  const files = fs.readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".js"));
  const source = files.map((file) => fs.readFileSync(path.join(folder, file), "utf8")).join("\n");
  const words = [...source.matchAll(/["']([A-Za-z][\w.:]*)["']/g)].map((match) => match[1]);
  return [...new Set([...words, "enhancedTraceVersion"])];
}

/** Each name is a mark's, and if it can be, an async function's. That gives it slices and a span. */
export function programWith(names: string[]): { source: string; functions: string[] } {
  const functions = names.filter((name) => {
    try {
      return /^\w+$/.test(name) && Function(`"use strict"; async () => { async function ${name}() {} }`);
    } catch {
      return false;
    }
  });
  const lines = [
    'const { mark } = require("tickflame/runtime");',
    ...names.map((name) => `mark(${JSON.stringify(name)});`),
    "(async () => {",
    ...functions.map((name) => `{ async function ${name}() { await 0; } await ${name}(); }`),
    "})();",
  ];
  return { source: lines.join("\n"), functions };
}

/** The names that are missing from those shown, as they are or with the word that tells them from Chrome's. */
export function missingFrom(shown: string[], names: string[], kind: string): string[] {
  const found = new Set(shown);
  return names.filter((name) => !found.has(name) && !found.has(`${name} (${kind})`));
}
