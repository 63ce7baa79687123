// `tickflame/runtime` as Vite's dev server serves it.
import "./connect.ts";

export * from "./index.ts";
