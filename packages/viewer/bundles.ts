import type { BuildOptions } from "esbuild";
import type { Bundle } from "../../scripts/bundle.ts";

const forBrowsers: BuildOptions = { platform: "browser", target: "es2023", format: "iife", minify: true, external: [] };
const credits = "/*! Includes Preact (c) Jason Miller and js-tokens (c) Simon Lydell, both under the MIT licence. */";

export const bundles: Bundle[] = [
  { entry: "page/app/main.tsx", output: "viewer/page.js", options: { ...forBrowsers, banner: { js: credits } } },
  { entry: "page/styles/index.css", output: "viewer/page.css", options: forBrowsers },
];
