// Starts a Next.js server, plain or recorded, and visits it.
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import type { Project } from "./project.ts";

export type Get = (path: string) => Promise<string>;

export const QUIET_NEXT = { NEXT_TELEMETRY_DISABLED: "1" };

/** Returns what `visit` does. The server is then stopped as by Ctrl-C. */
export async function serveNext<Seen>(
  project: Project,
  command: string[],
  visit: (get: Get) => Promise<Seen>,
): Promise<Seen> {
  // `next dev` asks npm's registry for a newer release, and no option stops it. This one has none.
  const registry = http.createServer((_, response) => response.writeHead(404).end()).listen(0, "127.0.0.1");
  await once(registry, "listening");
  const { port } = registry.address() as AddressInfo;
  const env = { ...QUIET_NEXT, NEXT_EXIT_TIMEOUT_MS: "20000", npm_config_registry: `http://127.0.0.1:${port}/` };
  const server = project.start([...command, "--hostname=127.0.0.1", "--port=0"], { env });
  try {
    const [origin] = await server.printed(/http:\/\/127\.0\.0\.1:[1-9]\d*(?=\s)/);
    await server.printed(/Ready in/);
    return await visit(async (path) => {
      const response = await fetch(origin + path, { headers: { connection: "close" } });
      return `${response.status} ${await response.text()}`;
    });
  } finally {
    await server.stop();
    registry.close();
  }
}
