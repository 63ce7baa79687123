// Where pages post their recordings. A request names no file: its `thread` is only a key in memory.
import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { messageOf } from "@tickflame/profile";
import { printNote } from "../plugin-options.ts";
import { type DevRuns, Refusal } from "./runs.ts";

const PATH = "/__tickflame__/recording";
const ONLY_OWN_PAGES = "Only this server's own pages may send a recording.";
const MOST_REQUEST_BYTES = 64 * 2 ** 20;

type Middleware = (request: IncomingMessage, response: ServerResponse, next: () => void) => void;

export interface Endpoint {
  /**
   * From the origin, and under the server's base, which may be all that a proxy passes on. Its query has a token, so
   * that a page from an earlier server can't add to this one's runs.
   */
  urlUnder(base: string): string;
  handle: Middleware;
  /** It has to come before the server's CORS, which would let other origins send the header that `isOwnPage` trusts. */
  refusePreflight: Middleware;
}

const isForEndpoint = ({ url = "" }: IncomingMessage): boolean => url.split("?")[0].endsWith(PATH);

/**
 * A reverse proxy may replace `Host`, and browsers send `Sec-Fetch-Site` only to HTTPS and localhost. That leaves the
 * runtime's own header, which a page of another origin can't send without a preflight.
 */
function isOwnPage({ headers }: IncomingMessage): boolean {
  if (!headers.origin) return false;
  if (headers["sec-fetch-site"]) return headers["sec-fetch-site"] === "same-origin";
  const host = headers[":authority"] ?? headers.host;
  return [`http://${host}`, `https://${host}`, headers["tickflame-origin"]].includes(headers.origin);
}

/** Browsers send `Sec-Fetch-Dest` only to HTTPS and localhost. */
function isPageLoad({ method, headers }: IncomingMessage): boolean {
  const destination = headers["sec-fetch-dest"];
  return (
    method === "GET" && (destination ? destination === "document" : (headers.accept ?? "").startsWith("text/html"))
  );
}

async function readBody(request: IncomingMessage): Promise<Buffer> {
  const tooLarge = new Refusal(413, `A request may hold ${MOST_REQUEST_BYTES / 2 ** 20} MB at most.`);
  if (Number(request.headers["content-length"]) > MOST_REQUEST_BYTES) throw tooLarge;
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    if ((bytes += chunk.length) > MOST_REQUEST_BYTES) throw tooLarge;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export function createEndpoint(runs: DevRuns): Endpoint {
  const token = randomUUID();

  async function receive(request: IncomingMessage, query: URLSearchParams): Promise<void> {
    if (request.method !== "POST") throw new Refusal(405, "Recordings are sent with POST.");
    if (!isOwnPage(request)) throw new Refusal(403, ONLY_OWN_PAGES);
    if (query.get("token") !== token) throw new Refusal(410, "The server has restarted. Reload the page.");
    const [thread, from, sequence] = ["thread", "from", "sequence"].map((name) => query.get(name) ?? "");
    if (!/^\w{1,32}$/.test(thread) || !/^\d{1,9}$/.test(from) || !/^\d{1,9}$/.test(sequence)) {
      throw new Refusal(400, "The query needs a thread of letters and digits, and whole numbers from and sequence.");
    }
    runs.save({ thread, from: Number(from), sequence: Number(sequence), body: await readBody(request) });
  }

  function refuse(request: IncomingMessage, response: ServerResponse, error: unknown): void {
    const isOurs = !(error instanceof Refusal) && request.complete;
    if (isOurs) printNote(`cannot write the recording, so the page runs on without it (${messageOf(error)})`);
    response.writeHead(error instanceof Refusal ? error.status : 500, { "content-type": "text/plain" });
    response.end(messageOf(error));
    // What is left is read and dropped, so that the sender gets to see the answer.
    request.resume();
  }

  return {
    urlUnder: (base) => `${base.replace(/\/$/, "")}${PATH}?token=${token}`,
    refusePreflight(request, response, next) {
      if (request.method !== "OPTIONS" || !isForEndpoint(request)) return next();
      refuse(request, response, new Refusal(403, ONLY_OWN_PAGES));
    },
    handle(request, response, next) {
      if (!isForEndpoint(request)) {
        if (isPageLoad(request)) runs.startAnother();
        return next();
      }
      receive(request, new URLSearchParams(request.url!.split("?")[1])).then(
        () => response.writeHead(200).end(),
        (error) => refuse(request, response, error),
      );
    },
  };
}
