// Sees the calls that a request makes with `fetch` and `http`, on Node's diagnostics channels.
import { subscribe } from "node:diagnostics_channel";
import type { ClientRequest, IncomingMessage } from "node:http";
import { PENDING } from "@tickflame/profile/journal";
import type { Calls } from "./calls.ts";
import type { Context } from "./context.ts";
import { owners } from "./incoming.ts";
import { urlOf } from "./paths.ts";
import { MOST_LISTED, type Outbound } from "./request.ts";
import { makeStamp } from "./stamp.ts";

interface UndiciMessage {
  request: { origin: unknown; path: string; method: string };
  response?: { statusCode: number };
}

function originOf(client: ClientRequest): string {
  const port = /:\d+$/.exec(String(client.getHeader("host")))?.[0] ?? "";
  return `${client.protocol}//${client.host.includes(":") ? `[${client.host}]` : client.host}${port}`;
}

export function watchOutbound(context: Context, calls: Calls): void {
  const noted = makeStamp<Outbound>();

  function begin(key: object, client: Outbound["client"], method: string, url: () => string): Outbound | undefined {
    const request = context.current();
    if (!request || noted.get(key)) return undefined;
    const list = (request.outbound ??= []);
    if (list.length >= MOST_LISTED) return void (request.cut = true);
    const times = { startUs: calls.readUs(), answeredUs: PENDING, endUs: PENDING };
    const outbound = { request, call: calls.runningIn(request), client, method, url: url(), ...times };
    noted.set(key, (list[list.length] = { ...outbound, status: null, failed: false }));
    return list[list.length - 1];
  }

  function pending(key: object): Outbound | undefined {
    const outbound = noted.get(key);
    return outbound?.endUs === PENDING && outbound.request.isOpen ? outbound : undefined;
  }

  function answer(key: object, status: number | undefined): void {
    const outbound = pending(key);
    if (!outbound) return;
    outbound.answeredUs = calls.readUs();
    outbound.status = status ?? null;
  }

  function end(key: object, failed: boolean): void {
    const outbound = pending(key);
    if (!outbound) return;
    outbound.endUs = calls.readUs();
    outbound.failed = failed || outbound.status === null;
  }

  function hearClient(client: ClientRequest, event: unknown, value: unknown): void {
    if (event === "error" || event === "close") end(client, event === "error");
    const outbound = event === "response" ? pending(client) : undefined;
    if (!outbound) return;
    const response = value as IncomingMessage;
    answer(client, response.statusCode);
    owners.set(response, {
      request: outbound.request,
      hear: (_response, each) => void ((each === "end" || each === "aborted") && end(client, each === "aborted")),
    });
  }

  function beginClient({ request: client }: { request: ClientRequest }): void {
    const outbound = begin(client, "http", client.method, () => urlOf(originOf(client), client.path));
    if (outbound) owners.set(client, { request: outbound.request, hear: hearClient });
  }

  function listen<Message>(channel: string, hear: (message: Message) => unknown): void {
    subscribe(channel, (message) => {
      try {
        hear(message as Message);
      } catch {
        // Node would raise this in the program. Anybody may publish on a channel.
      }
    });
  }

  listen<UndiciMessage>("undici:request:create", ({ request }) =>
    begin(request, "fetch", request.method, () => urlOf(String(request.origin), request.path)),
  );
  listen<UndiciMessage>("undici:request:headers", ({ request, response }) => answer(request, response?.statusCode));
  listen<UndiciMessage>("undici:request:trailers", ({ request }) => end(request, false));
  listen<UndiciMessage>("undici:request:error", ({ request }) => end(request, true));
  // Node 20 has only the second, which comes once the call has a connection and has been written.
  listen("http.client.request.created", beginClient);
  listen("http.client.request.start", beginClient);
}
