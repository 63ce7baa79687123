// Sees requests begin and end. It wraps `emit`, because a listener of ours could be seen and removed, and a
// diagnostics channel can neither scope a context to one request nor follow HTTP/2 on Node 20.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { IncomingHttpHeaders, ServerHttp2Stream } from "node:http2";
import { wrapMethod } from "../wrap-method.ts";
import type { Context } from "./context.ts";
import { adaptFastify, adaptKoa } from "./frameworks.ts";
import type { Arrival, Request } from "./request.ts";
import { makeStamp } from "./stamp.ts";

export interface Lifetimes {
  /** Undefined in a pause. */
  begin(arrival: Arrival): Request | undefined;
  /** `status` is null for one that was aborted. */
  end(request: Request, status: number | null): void;
}

/** Is told of an event before its listeners are. */
export type Hear = (emitter: never, event: unknown, value: unknown) => void;

/** The emitters that belong to a request: its message, response or stream, and those of its outbound calls. */
export const owners = makeStamp<{ request: Request; hear?: Hear }>();

const { listenerCount } = process.getBuiltinModule("node:events").prototype;

const requestOf = (emitter: unknown): Request | undefined => owners.get(emitter)?.request;
const wrapped = new WeakSet<object>();
const isFirstSight = (object: object): boolean => !wrapped.has(object) && Boolean(wrapped.add(object));

/** A body's later chunks come from the connection, whose context is no request's. */
function bindEmitters(prototype: object, context: Context): void {
  if (!isFirstSight(prototype)) return;
  wrapMethod(prototype, "emit", (emit) => {
    return function (...args) {
      const owner = owners.get(this);
      if (owner?.request.isOpen) owner.hear?.(this as never, args[0], args[1]);
      // Most events have no listener, and entering a context is the dearest thing that a request does.
      return owner?.request.isOpen && Reflect.apply(listenerCount, this, [args[0]]) > 0
        ? context.apply(owner.request, emit, this, args)
        : Reflect.apply(emit, this, args);
    };
  });
}

/** A response that is queued behind another on its connection never hears that the connection has closed. */
export function hasLostConnection({ arrival, message }: Request): boolean {
  return arrival.httpVersion === "1.1" && (message as IncomingMessage | undefined)?.socket?.destroyed === true;
}

export function watchServers(context: Context, lifetimes: Lifetimes): void {
  const hearResponse = (response: ServerResponse, event: unknown): void => {
    if (event !== "finish" && event !== "close") return;
    lifetimes.end(requestOf(response)!, event === "finish" && !response.destroyed ? response.statusCode : null);
  };
  const hearMessage = (message: IncomingMessage, event: unknown): void => {
    if (event === "close" && hasLostConnection(requestOf(message)!)) lifetimes.end(requestOf(message)!, null);
  };
  const hearStream = (stream: ServerHttp2Stream, event: unknown): void => {
    if (event !== "finish" && event !== "close" && event !== "aborted") return;
    const wasAnswered = event !== "aborted" && !stream.rstCode && stream.headersSent;
    lifetimes.end(requestOf(stream)!, wasAnswered ? Number(stream.sentHeaders[":status"]) : null);
  };

  function prepare(server: object): void {
    if (!isFirstSight(server)) return;
    const { IncomingMessage: Message, OutgoingMessage } = process.getBuiltinModule("node:http");
    bindEmitters(Message.prototype, context);
    bindEmitters(OutgoingMessage.prototype, context);
    adaptKoa(requestOf);
  }

  function beginMessage(message: IncomingMessage & { stream?: object }, response: object): Request | undefined {
    // HTTP/2's compatibility API makes a message of a stream, and a server may hand a message on to another.
    const known = requestOf(message.httpVersionMajor === 2 ? message.stream : message);
    const request =
      known ??
      lifetimes.begin({
        method: String(message.method),
        target: String(message.url),
        isSecure: Reflect.get(message.socket ?? {}, "encrypted") === true,
        httpVersion: String(message.httpVersion),
        traceparent: message.headers.traceparent,
      });
    if (!request?.isOpen) return undefined;
    request.message = message;
    owners.set(message, { request, hear: hearMessage });
    if (!known) owners.set(response, { request, hear: hearResponse });
    return request;
  }

  /** On the session, whose listeners come before the server's. */
  function watchStreams(prototype: object): void {
    if (!isFirstSight(prototype)) return;
    wrapMethod(prototype, "emit", (emit) => {
      return function (...args) {
        const [event, stream, headers] = args as [unknown, ServerHttp2Stream, IncomingHttpHeaders];
        const request =
          event === "stream" &&
          typeof headers?.[":path"] === "string" &&
          lifetimes.begin({
            method: String(headers[":method"]),
            target: headers[":path"],
            isSecure: stream.session?.encrypted === true,
            httpVersion: "2",
            traceparent: headers.traceparent,
          });
        if (!request) return Reflect.apply(emit, this, args);
        bindEmitters(Object.getPrototypeOf(stream), context);
        owners.set(stream, { request, hear: hearStream });
        return context.apply(request, emit, this, args);
      };
    });
  }

  adaptFastify(requestOf);
  wrapMethod(process.getBuiltinModule("node:net").Server.prototype, "emit", (emit) => {
    return function (...args) {
      const event = args[0];
      if (event === "session" && isSession(args[1])) watchStreams(Object.getPrototypeOf(args[1]));
      const isRequest = event === "request" || event === "checkContinue" || event === "checkExpectation";
      if (!isRequest || !isExchange(args[1], args[2])) return Reflect.apply(emit, this, args);
      prepare(this as object);
      const request = beginMessage(args[1], args[2] as object);
      return request ? context.apply(request, emit, this, args) : Reflect.apply(emit, this, args);
    };
  });
}

const has = (value: unknown, key: string): boolean => typeof value === "object" && value !== null && key in value;
const isSession = (value: unknown): boolean => has(value, "altsvc");

/** Any server may emit an event of this name. */
function isExchange(message: unknown, response: unknown): message is IncomingMessage {
  return (
    has(message, "httpVersionMajor") && Boolean((message as IncomingMessage).headers) && has(response, "writeHead")
  );
}
