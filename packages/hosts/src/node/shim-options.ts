// Run by the stand-in for `node` with NODE_OPTIONS and Node's arguments. It prints what the shell is to export.
import path from "node:path";
import { withoutForbidden } from "./command-environment.ts";
import { quoted } from "./node-shim.ts";
import { optionsFromFiles } from "./option-files.ts";

const [nodeOptions, ...args] = process.argv.slice(2);
const loader = path.join(__dirname, "register.cjs");
const changes = withoutForbidden(loader, nodeOptions, args, ".") ?? optionsFromFiles(nodeOptions, args, ".");
for (const [name, value] of Object.entries(changes ?? {})) {
  console.log(value === undefined ? `unset ${name}` : `export ${name}=${quoted(value)}`);
}
