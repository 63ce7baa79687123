import { findRuntime } from "./find-runtime.ts";

findRuntime();
