// npm run example: both passes on examples/deliveries. Arguments go to `tickflame narrow`.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

const repo = path.resolve(import.meta.dirname, "..");
const cli = path.join(repo, "dist/cli.cjs");
const options = { cwd: repo, stdio: "inherit" } as const;
const args = ["narrow", ...process.argv.slice(2), "--", "node", "examples/deliveries/main.js"];

// `npm install` builds, unless it was told to run no scripts.
if (!fs.existsSync(cli)) execFileSync(process.execPath, ["--import", "tsx", "scripts/build.ts"], options);
console.log(`$ tickflame ${args.join(" ")}\n`);
process.exitCode = spawnSync(process.execPath, [cli, ...args], options).status ?? 1;
