import { type Bundle, nameless } from "../../scripts/bundle.ts";

export const bundles: Bundle[] = [{ entry: "src/worker.ts", output: "instrument-worker.cjs", options: nameless }];
