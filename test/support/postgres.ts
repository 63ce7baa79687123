import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

export const NO_POSTGRES = "no PostgreSQL server was found. Install it, or put its initdb on PATH";

const DEBIAN = "/usr/lib/postgresql";
/** PostgreSQL refuses to run as root. */
const NOBODY = 65534;

/** The folder of `initdb` and `postgres`. */
export function findPostgres(): string | undefined {
  const debian = fs.existsSync(DEBIAN) ? fs.readdirSync(DEBIAN).map((major) => path.join(DEBIAN, major, "bin")) : [];
  const folders = [...(process.env.PATH ?? "").split(path.delimiter), ...debian];
  return folders.find((folder) => ["initdb", "postgres"].every((name) => fs.existsSync(path.join(folder, name))));
}

/** A server of our own, on a socket in a new folder. `env` leads a client to it. */
export async function startPostgres() {
  const bin = findPostgres();
  if (!bin) throw new Error(`CI skips nothing, and ${NO_POSTGRES}.`);
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "tickflame-pg-"));
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) fs.chownSync(folder, NOBODY, NOBODY);
  const options = { cwd: folder, env: { LC_ALL: "C" }, ...user };
  execFileSync(path.join(bin, "initdb"), ["-D", "data", "-U", "test", "-A", "trust", "--no-sync"], options);
  const server = spawn(
    path.join(bin, "postgres"),
    ["-D", "data", "-k", folder, "-c", "listen_addresses=", "-F"],
    options,
  );
  const ended = once(server, "exit");
  await new Promise((resolve, reject) => {
    let log = "";
    server.stderr.on("data", (text) => (log += text).includes("ready to accept connections") && resolve(log));
    ended.then(() => reject(new Error(`PostgreSQL didn't start:\n${log}`)), reject);
  });
  return {
    env: { PGHOST: folder, PGPORT: "5432", PGUSER: "test", PGDATABASE: "postgres" },
    async stop() {
      server.kill("SIGQUIT");
      await ended;
      fs.rmSync(folder, { recursive: true, force: true });
    },
  };
}
