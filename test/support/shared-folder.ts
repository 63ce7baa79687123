import fs from "node:fs";
import os from "node:os";
import path from "node:path";

/** A folder that lasts for one whole test run, for what is too slow to make in each test file. */
export function setup({ provide }) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "tickflame-shared-")));
  provide("sharedFolder", folder);
  return () => fs.rmSync(folder, { recursive: true, force: true });
}
