// `tickflame/runtime` in pages and web workers. Its bundle exports the members of `found`: see bundles.ts.
import { findRuntime } from "./find-runtime.ts";
import type { BrowserRuntime } from "./runtime.ts";

// oxlint-disable-next-line no-unused-vars, prefer-const -- The bundle's banner declares it, and its footer reads it.
declare let found: BrowserRuntime;

found = findRuntime();
