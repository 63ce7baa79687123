// `register.cjs`. The loader itself is in a bundle of its own, so that it can load from bytecode.
import { runBundle } from "@tickflame/run/code-cache/load";

runBundle(__filename, "loader.cjs");
