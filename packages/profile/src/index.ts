export * from "./error.ts";
export * from "./function-key.ts";
export * from "./function-pattern.ts";
export * from "./model.ts";
export * from "./names-table.ts";
export * from "./printable.ts";
export * from "./root.ts";
