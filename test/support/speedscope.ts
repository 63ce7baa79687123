import fs from "node:fs";
import path from "node:path";
import vm from "node:vm";
import { repo } from "./project.ts";

type Import = (fileName: string, base64: string) => Promise<{ profiles: any[] } | null>;

/** speedscope has no API, so its web app is loaded with a stand-in for the page, and hands out its importer. */
function loadImporter(): Import {
  const release = path.join(repo, "node_modules/speedscope/dist/release");
  const bundle = fs.readdirSync(release).find((file) => /^speedscope-.*\.js$/.test(file))!;
  const app = fs.readFileSync(path.join(release, bundle), "utf8");
  const importer = /function ([\w$]+)\(\w+,\w+\)\{return\(await [\w$]+\)\.importProfileGroupFromBase64/.exec(app)![1];
  // Its protobuf decoder looks for a library of 64-bit integers under these names.
  const absent: PropertyKey[] = ["dcodeIO", "Long"];
  const page: any = new Proxy(function () {}, {
    get: (_, key) => (key === Symbol.toPrimitive ? () => "" : absent.includes(key) ? undefined : page),
    apply: () => page,
    construct: () => page,
  });
  const browser = { self: page, window: page, document: page, navigator: page, location: page, console: page };
  const context: any = { ...browser, TextDecoder, TextEncoder, setTimeout, URL, atob, performance };
  vm.runInNewContext(app.replace(/console\.log\(`speedscope v.*\}\)\(\);/, `importer = ${importer}; })();`), context);
  return context.importer;
}

let importer: Import | undefined;

/** Each frame's weights over all the file's profiles, as speedscope's own importer reads them. */
export async function readWithSpeedscope(file: string) {
  importer ??= loadImporter();
  const group = await importer(path.basename(file), fs.readFileSync(file, "base64"));
  const frames = new Map<string, { self: number; total: number }>();
  for (const profile of group!.profiles) {
    profile.forEachFrame((frame: any) => {
      const { self, total } = frames.get(frame.name) ?? { self: 0, total: 0 };
      frames.set(frame.name, { self: self + frame.getSelfWeight(), total: total + frame.getTotalWeight() });
    });
  }
  return { frames, profileNames: group!.profiles.map((profile) => profile.getName()) };
}
