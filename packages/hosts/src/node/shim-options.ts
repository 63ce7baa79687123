// Run by the stand-in for `node` with NODE_OPTIONS and Node's arguments. It prints what the shell is to export.
import { quoted } from "./node-shim.ts";
import { optionsFromFiles } from "./option-files.ts";

const [nodeOptions, ...args] = process.argv.slice(2);
for (const [name, value = ""] of Object.entries(optionsFromFiles(nodeOptions, args, ".") ?? {})) {
  console.log(`export ${name}=${quoted(value)}`);
}
