// Bundles the workspaces into dist/, because npm doesn't link workspaces for those who install the package.
// With --types it also writes the declarations, which takes longer.
import fs from "node:fs";
import path from "node:path";
import { cacheFolder } from "@tickflame/run/code-cache/fill";
import { build } from "esbuild";
import { dist, listBuilds, SHARED } from "./packaging/code.ts";
import { copyLibFiles } from "./packaging/lib-files.ts";
import { formatNotices } from "./packaging/notices.ts";

for (const folder of [dist, path.dirname(cacheFolder(dist))]) fs.rmSync(folder, { recursive: true, force: true });
const results = await Promise.all((await listBuilds()).map((options) => build({ ...options, metafile: true })));
fs.writeFileSync(path.join(dist, "THIRD-PARTY-NOTICES.txt"), formatNotices(results.map(({ metafile }) => metafile)));
copyLibFiles(path.join(dist, SHARED.typescript, ".."));
if (process.argv.includes("--types")) (await import("./packaging/declarations.ts")).buildDeclarations();
