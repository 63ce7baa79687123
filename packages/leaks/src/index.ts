// The `tickflame/leaks` entry point. Whatever is exported here is kept in every later release.
export type { LeakOptions } from "./options.ts";
export { checkpoint } from "./program/checkpoint.ts";
export { findLeaks } from "./program/find-leaks.ts";
export type { Leak, LeakAllocationStack, LeakReport, TTest } from "./report.ts";
