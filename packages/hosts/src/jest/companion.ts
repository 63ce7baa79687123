// Waits for one of Jest's workers to end, however it does, and finishes the run if that was the last.
import fs from "node:fs";
import path from "node:path";
import { finishTestRun } from "../test-run.ts";

const marker = process.argv[2];
const markers = path.dirname(marker);

function leave(): void {
  try {
    fs.unlinkSync(marker);
    // Only an empty folder can be removed, and only once.
    fs.rmdirSync(markers);
  } catch {
    return;
  }
  finishTestRun(path.dirname(markers));
}

process.stdin.on("close", leave).resume();
