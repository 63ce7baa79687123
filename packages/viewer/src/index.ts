export { compareRuns } from "./compare.ts";
export { findOpener, openInBrowser } from "./open-in-browser.ts";
export type { CallSite } from "./page-data.ts";
export { readSources, type Sources } from "./read-sources.ts";
export { renderPage } from "./render-page.ts";
export { defaultPageFile, writePage } from "./write-page.ts";
