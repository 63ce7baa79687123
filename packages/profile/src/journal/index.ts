// The journal as its writers need it. Nothing here needs Node.
export * from "./encode.ts";
export * from "./events.ts";
export * from "./format.ts";
export * from "./rows.ts";
export * from "./samples.ts";
export * from "./loads.ts";
export * from "./requests.ts";
export * from "./buckets.ts";
